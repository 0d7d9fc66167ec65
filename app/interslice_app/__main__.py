"""Lets `python -m interslice_app` run the `interslice` command."""

from interslice_app.cli import main

main()
