"""Gets values out of pydicom's data sets, in which a damaged element can have any type."""

import logging
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager

from pydicom import DataElement, Dataset, Sequence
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


def get_items(data: Dataset, *keywords: str) -> list[Dataset]:
    """Return the items of a sequence or, with several keywords, of nested sequences."""
    items = [data]
    for keyword in keywords:
        values = (parent.get(keyword) for parent in items)
        items = [item for value in values if isinstance(value, Sequence) for item in value]
    return items


def select_tags(elements: Iterable[DataElement], keywords: Container[str]) -> Dataset:
    """Return a data set of those elements that have one of these keywords."""
    return Dataset({element.tag: element for element in elements if element.keyword in keywords})


def as_text(value: object) -> str:
    """Return a value as text, with spaces between several values and "" for none."""
    if isinstance(value, MultiValue | list):
        return " ".join(map(as_text, value))
    if value is None:
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)


def as_int(value: object) -> int | None:
    """Return a value as a plain integer, or None if it is anything else."""
    return int(value) if isinstance(value, int) else None
