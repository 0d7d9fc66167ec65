"""Errors that a user can cause. Each message names the cause and, if it can, the way out."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from numbers import Real
from typing import TypeVar


class IntersliceError(Exception):
    """The base of all errors whose message is meant for the user."""


class InputError(IntersliceError):
    """An image, a key volume or an option cannot be used."""


class ReaderFault(InputError):
    """A file could not be read because of a fault in Interslice, which is its `__cause__`."""


class OutputError(IntersliceError):
    """A result could not be written. Any older file of that name is whole."""


class DeviceError(IntersliceError):
    """No OpenCL device works, or none matches the request."""


@contextmanager
def error_context(subject: object) -> Iterator[None]:
    """Put a file or a place in one before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{subject}: {error}") from error.__cause__


@contextmanager
def write_errors(place: object) -> Iterator[None]:
    """Name an output file or folder in whatever the system refuses."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{place}: {error.strerror or error}.") from error


_Choice = TypeVar("_Choice", bound=StrEnum)


def check_number(name: str, value: object, low: float, high: float, whole: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high) or (whole and value % 1):  # type: ignore[operator]
        kind = "whole number" if whole else "number"
        raise InputError(f"{name} must be a {kind} from {low:,} to {high:,}, not {value!r:.40}.")
    return float(value)  # type: ignore[arg-type]


def check_choice(name: str, value: object, choices: type[_Choice]) -> _Choice:
    if not isinstance(value, str) or value not in tuple(choices):
        *others, last = choices
        raise InputError(f"The {name} must be {', '.join(others)} or {last}, not {value!r:.40}.")
    return choices(value)
