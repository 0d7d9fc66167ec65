"""The `interslice` command. Qt is imported only to open the window."""

import io
import signal
import sys
import threading
from importlib import import_module
from typing import Annotated

import typer

from interslice.errors import IntersliceError, ReaderFault
from interslice_app.cli.advice import get_advice
from interslice_app.cli.common import say

_OWN_MODULES = "fill", "auto", "batch", "info", "convert", "export", "stats", "demo", "doctor"
# The module and the function of each. Only the one that is run is imported.
_COMMANDS = {"open": ("window", "open_window")} | {name: (name, name) for name in _OWN_MODULES}
_WINDOWS = "open", "demo"
_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


def _program(first_word: str) -> typer.Typer:
    program = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    program.callback()(_options)
    for name, (module, function) in _COMMANDS.items():
        if first_word in (name, "-h", "--help"):
            program.command(name)(getattr(import_module(f"{__name__}.{module}"), function))
    return program


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"interslice {version('interslice')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Segment 3D scans from a few curves. With no command, opens the window: interslice [IMAGE]."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # File names are printed, in any encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = _command_first(sys.argv[1:] if arguments is None else arguments)
    try:
        _run(words)
    except IntersliceError as error:
        if isinstance(error, ReaderFault):
            _log(error)
        say(error.message(get_advice(words[0])))
        sys.exit(2)
    except MemoryError:
        say("This does not fit in the computer's memory.")
        sys.exit(2)
    except OSError as error:  # Files that we name are explained where they are opened.
        say(f"{error.filename or 'The output could not be written'}: {error.strerror or error}.")
        sys.stdout = io.StringIO()  # Python would try the same output again as it exits.
        sys.exit(2)
    except Exception as error:
        _log(error)
        say(f"Interslice has a fault of its own ({type(error).__name__}). Please report that.")
        sys.exit(1)


def _run(words: list[str]) -> None:
    """Told to end, a command unwinds, and so removes a file that it has half written."""
    # The window must die at once, so that its unsaved work is offered back.
    can_unwind = words[0] not in _WINDOWS and threading.current_thread() is threading.main_thread()
    usual = {each: signal.getsignal(each) for each in _ENDINGS if can_unwind}
    try:
        for each in (each for each, handler in usual.items() if handler == signal.SIG_DFL):
            signal.signal(each, lambda number, _: sys.exit(128 + number))
        _program(words[0])(words, "interslice")
    finally:
        for each, handler in usual.items():
            signal.signal(each, handler)
        sys.stdout.flush()


def _log(error: Exception) -> None:
    from interslice_app import log

    log.record(error)
    say(f"The fault is logged in {log.log_path()}.")


def _command_first(words: list[str]) -> list[str]:
    """Make `open` the default command, and allow --device before a command as well as after."""
    first = words[0] if words else ""
    if first in ("-h", "--help", "--version"):
        return words
    at = 2 if first == "--device" else int(first.startswith("--device="))
    if len(words) > at and words[at] in _COMMANDS:
        return [words[at], *words[:at], *words[at + 1 :]]
    return ["open", *words]
