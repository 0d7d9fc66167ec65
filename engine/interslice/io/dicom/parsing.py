"""Gets values out of pydicom's data sets, in which a damaged element can have any type."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager

from pydicom import DataElement, Dataset, Sequence
from pydicom.multival import MultiValue

from interslice.io.guards import parse_errors
from interslice.io.quiet import quiet_libraries

UNREADABLE = "Its DICOM tags are damaged."


@contextmanager
def parsing(message: str) -> Iterator[None]:
    """Keep pydicom quiet, and raise `DamagedFileError(message)` if it fails to parse something.

    pydicom parses an element when it is first used, so any use of a data set can find damage.
    """
    with quiet_libraries(), parse_errors(message):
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
