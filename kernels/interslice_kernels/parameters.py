"""Declares the numbers that decide a method's accuracy, each with its meaning, unit and origin."""

from collections.abc import Iterator
from dataclasses import field, fields, is_dataclass
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

_Value = TypeVar("_Value")


class Origin(StrEnum):
    """Where the default value of a parameter comes from."""

    FITTED = "fitted"  # It was tuned for accuracy on labelled scans, and can be fitted again.
    PUBLISHED = "published"  # The method's paper gives it.
    CHOSEN = "chosen"  # It is a judgement about speed or about rare input, which no score shows.


class ParameterInfo(NamedTuple):
    """The description of a parameter. `off` is the value that removes its term, if there is one."""

    meaning: str
    unit: str
    origin: Origin
    off: float | None


def parameter(
    default: _Value, meaning: str, *, unit: str, origin: Origin, off: float | None = None
) -> _Value:
    """Declare a field of a frozen dataclass of parameters."""
    return field(default=default, metadata={"info": ParameterInfo(meaning, unit, origin, off)})


def walk_parameters(parameters: Any) -> Iterator[tuple[str, Any, ParameterInfo]]:
    """Yield the dotted name, the value and the description of each parameter, nested ones too."""
    for item in fields(parameters):
        value = getattr(parameters, item.name)
        if is_dataclass(value):
            for name, nested_value, info in walk_parameters(value):
                yield f"{item.name}.{name}", nested_value, info
        else:
            yield item.name, value, item.metadata["info"]
