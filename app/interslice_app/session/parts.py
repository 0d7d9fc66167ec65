"""Cuts out a part of a document, so that work on it waits for no other part."""

from collections.abc import Iterable
from dataclasses import replace

from interslice.model.document import Document


def extract_part(document: Document, labels: Iterable[int]) -> Document:
    """Return these structures, with the sheets that cut them and the regions that they cut."""
    structures = document.structures
    wanted = {
        member.label
        for label in labels
        if label in structures
        for member in document.cut_group(structures[label])
    }
    return replace(
        document,
        structures={label: structure for label, structure in structures.items() if label in wanted},
    )
