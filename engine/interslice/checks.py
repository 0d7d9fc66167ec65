"""Checks on the values that users give."""

from enum import StrEnum
from numbers import Real
from typing import TypeVar

from interslice.errors import InputError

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
