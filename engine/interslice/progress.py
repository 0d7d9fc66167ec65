"""Lets a caller stop a read that is deep inside a format's code, which cannot yield."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


class Cancelled(BaseException):
    """Like `KeyboardInterrupt`, it is no fault, so handlers of `Exception` let it pass."""


@contextmanager
def cancelled_when(is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Within this, and on this thread only, `check_cancelled` asks that function."""
    token = _is_cancelled.set(is_cancelled)
    try:
        yield
    finally:
        _is_cancelled.reset(token)


def check_cancelled() -> None:
    """Readers call this for each file, slice or chunk."""
    if _is_cancelled.get()():
        raise Cancelled


class Progress(NamedTuple):
    """A total of 0 means that it is not known."""

    title: str
    done: int = 0
    total: int = 0
