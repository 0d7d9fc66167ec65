"""How long work reports its progress, and how it is cancelled.

Long work is a generator that yields `Progress`. Whoever runs it cancels it by not asking for the
next step. A file reader is too deep within a library to yield, so it calls `check_cancelled`.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

_Result = TypeVar("_Result")
_PERCENT = 100
_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


class Progress(NamedTuple):
    """How far some work has come. A `total` of 0 means that its length is not known."""

    title: str
    done: int = 0
    total: int = 0

    @staticmethod
    def from_fraction(title: str, fraction: float) -> "Progress":
        return Progress(title, int(fraction * _PERCENT), _PERCENT)


ProgressCallback = Callable[[int, int], object]
"""A function that is called with the steps done and their total."""

Steps = Generator[Progress | None, None, _Result]
"""Long work that returns a result. It yields None where it can pause and has nothing to report."""


def run_steps(steps: Steps[_Result], callback: ProgressCallback | None = None) -> _Result:
    """Run long work to its end, and return its result. An exception in `callback` cancels it."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as end:
            result: _Result = end.value
            return result
        if callback and progress and progress.total:
            callback(progress.done, progress.total)


class Cancelled(BaseException):
    """Ends a read that is no longer wanted. Handlers of `Exception` let it pass."""


@contextmanager
def cancelled_when(is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Have `check_cancelled` ask this function, within the block and on this thread only."""
    token = _is_cancelled.set(is_cancelled)
    try:
        yield
    finally:
        _is_cancelled.reset(token)


def check_cancelled() -> None:
    """Raise `Cancelled` if the work is no longer wanted. Readers call it for each file or chunk."""
    if _is_cancelled.get()():
        raise Cancelled
