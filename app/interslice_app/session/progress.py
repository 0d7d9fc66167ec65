"""How far some long work has come."""

from typing import NamedTuple


class Progress(NamedTuple):
    """A total of 0 means that it is not known."""

    title: str
    done: int = 0
    total: int = 0
