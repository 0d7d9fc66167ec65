"""Reads pydicom's data sets, whose values can be of any type, without letting it quote them."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pydicom import Dataset, Sequence
from pydicom.multival import MultiValue

from interslice.io.guards import parse_errors

UNREADABLE = "Its DICOM tags are damaged."

logging.getLogger("pydicom").setLevel(logging.CRITICAL + 1)


def silence_warnings() -> None:
    """pydicom's complaints quote tag values, which can identify the patient.

    The filter stays, because all threads share the filters, and one that restored them would
    uncover another. Each call puts it before any that were added since.
    """
    warnings.filterwarnings("ignore", module=r"(pydicom|highdicom)\b")
    # highdicom lays some of its warnings at its caller's door.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"interslice\.io\.dicom\b")


@contextmanager
def parsing(message: str) -> Iterator[None]:
    """pydicom parses an element when it is first used, so any use can find damage."""
    silence_warnings()
    with parse_errors(message):
        yield


def items_in(data: Dataset, *keywords: str) -> list[Dataset]:
    """The items of a sequence or, with several keywords, of sequences within each other."""
    items = [data]
    for keyword in keywords:
        values = (each.get(keyword) for each in items)
        items = [item for value in values if isinstance(value, Sequence) for item in value]
    return items


def text_of(value: object) -> str:
    """Several values are parted by spaces."""
    if isinstance(value, MultiValue | list):
        return " ".join(map(text_of, value))
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def whole_number(value: object) -> int | None:
    return int(value) if isinstance(value, int) else None
