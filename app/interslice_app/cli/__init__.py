"""The `interslice` command. Qt is imported only to open the window."""

import io
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from interslice.errors import IntersliceError
from interslice_app.cli.auto import auto
from interslice_app.cli.common import say
from interslice_app.cli.convert import convert
from interslice_app.cli.demo import demo
from interslice_app.cli.doctor import doctor
from interslice_app.cli.export import export
from interslice_app.cli.fill import fill
from interslice_app.cli.info import info
from interslice_app.cli.stats import stats
from interslice_app.cli.window import open_window

_COMMANDS: dict[str, Callable[..., None]] = {
    "open": open_window,
    "fill": fill,
    "auto": auto,
    "info": info,
    "convert": convert,
    "export": export,
    "stats": stats,
    "demo": demo,
    "doctor": doctor,
}

_program = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command in _COMMANDS.items():
    _program.command(_name)(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"interslice {version('interslice')}")
        raise typer.Exit


@_program.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Segment 3D scans from a few curves. With no command, opens the window: interslice [IMAGE]."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # File names are printed, in any encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _program(_command_first(sys.argv[1:] if arguments is None else arguments), "interslice")
    except IntersliceError as error:
        say(str(error))
        sys.exit(2)


def _command_first(words: list[str]) -> list[str]:
    """Make `open` the default command, and allow --device before a command as well as after."""
    first = words[0] if words else ""
    if first in ("-h", "--help", "--version"):
        return words
    at = 2 if first == "--device" else int(first.startswith("--device="))
    if len(words) > at and words[at] in _COMMANDS:
        return [words[at], *words[:at], *words[at + 1 :]]
    return ["open", *words]
