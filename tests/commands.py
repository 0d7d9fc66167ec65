"""Runs the command line in this process."""

import pytest

from interslice_app.cli import main


def status(*words):
    with pytest.raises(SystemExit) as leaving:
        main(list(words))
    return leaving.value.code
