"""Reads sizes and array layouts from the kernels' source, so that each is stated only there."""

import re
from typing import Any, TypeVar

from numpy.typing import NDArray

from interslice_kernels.source import kernel_source

_Value = TypeVar("_Value")


def read_define(name: str) -> int:
    """Return the whole number that a `#define` in the kernels gives this name."""
    (value,) = re.findall(rf"#define {name} (\d+)\b", kernel_source())
    return int(value)


class Layout:
    """The named columns or channels of an array that Python shares with a kernel.

    The kernels declare one as `enum tally { TALLY_UP, TALLY_DOWN, TALLY_COUNT };`. Its
    `Layout("tally")` has the `names` "up" and "down", in that order, and a `count` of 2.
    """

    def __init__(self, tag: str) -> None:
        (body,) = re.findall(rf"enum {tag} {{([^}}]*)}}", kernel_source())
        members = re.sub(r"//.*", "", body).replace(",", " ").split()
        self.names = tuple(member.lower().removeprefix(f"{tag}_") for member in members[:-1])
        self.count = len(self.names)

    def index(self, name: str) -> int:
        return self.names.index(name)

    def arrange(self, **values: _Value) -> list[_Value]:
        """Put a value for each name into the kernels' order."""
        if len(values) != self.count:
            raise TypeError(f"expected {self.names}, but got {tuple(values)}")
        return [values[name] for name in self.names]

    def columns(self, array: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Return a view of each column of the array's last axis, by name."""
        return {name: array[..., n] for n, name in enumerate(self.names)}
