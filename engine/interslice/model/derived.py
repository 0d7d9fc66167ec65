"""The voxels of a document's structures, once sheets and tracks are widened and cuts are made."""

from collections.abc import Iterator

from interslice.curves.spline import Kind
from interslice.image.grid import Grid
from interslice.masks.stack import Solid
from interslice.model.cut import Cut
from interslice.model.document import Document
from interslice.model.thicken import widened


def solids_of(document: Document, grid: Grid) -> dict[int, Solid]:
    (solids,) = (each for each in making_solids(document, grid) if each is not None)
    return solids


def making_solids(document: Document, grid: Grid) -> Iterator[dict[int, Solid] | None]:
    """Yield None until the last step, which is the result. What the document has made is kept."""
    known = {each.label: document.solid(each) for each in document.drawn}
    solids = {each.label: known[each.label] or each.solid for each in document.drawn}
    for label in sorted(label for label, solid in known.items() if solid is None):
        structure = document.structures[label]
        if structure.cuts:
            cut, whole = Cut(structure.lines, grid), solids[structure.cuts]
            keys = yield from cut.split(whole.keys)
            fills = yield from cut.split(whole.fills)
            solids[structure.cuts], solids[label] = map(Solid, keys, fills)
        elif structure.kind is not Kind.REGION:
            masks = yield from widened(structure.lines, structure.width, grid)
            solids[label] = Solid(structure.keys, masks)
    yield solids
