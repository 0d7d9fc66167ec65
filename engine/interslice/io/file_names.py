"""Marks the names of files within messages, so that results can be written without them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_START, _END = "\x02", "\x03"
_MARKED = re.compile(f"{_START}([^{_END}]*){_END}")
_is_marking = ContextVar("is_marking", default=False)


def mark_name(name: str) -> str:
    """Prepare a file's name for a message. Every name that the user did not give needs this."""
    return f"{_START}{name.replace(_END, '')}{_END}" if _is_marking.get() else name


@contextmanager
def marking_names() -> Iterator[None]:
    """Have `mark_name` mark names within the block. Elsewhere it returns them as they are."""
    token = _is_marking.set(True)
    try:
        yield
    finally:
        _is_marking.reset(token)


def unmark_names(message: str) -> str:
    """Return a message with its file names, and without the marks around them."""
    return _MARKED.sub(r"\1", message)


def redact_names(message: str) -> str:
    """Return a message in which each marked name is replaced by "[a file]"."""
    return _MARKED.sub("[a file]", message)
