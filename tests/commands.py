"""Runs the command line in this process, and helps to run it in another."""

import os

import pytest

from interslice_app.cli import main


def status(*words):
    """Run `interslice` with these arguments, and return its exit status."""
    with pytest.raises(SystemExit) as exit_info:
        main(list(words))
    return exit_info.value.code


def prepend_python_path(folder):
    """Return a PYTHONPATH by which child processes run the sitecustomize.py in `folder`."""
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
