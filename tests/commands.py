"""Runs the command line in this process."""

import pytest

from interslice_app.cli import main


def status(*words):
    """Run `interslice` with these arguments, and return its exit status."""
    with pytest.raises(SystemExit) as exit_info:
        main(list(words))
    return exit_info.value.code
