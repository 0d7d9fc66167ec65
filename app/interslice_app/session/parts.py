"""Parts of a document that stand by themselves, so that work on one waits for no other."""

from collections.abc import Iterable
from dataclasses import replace

from interslice.model.document import Document


def extract_part(document: Document, labels: Iterable[int]) -> Document:
    """These structures, with the sheets that cut them and the regions that they cut."""
    structures = document.structures
    wanted = {
        each.label for n in labels if n in structures for each in document.group(structures[n])
    }
    return replace(document, structures={n: e for n, e in structures.items() if n in wanted})
