"""The voxels of a document's structures, once sheets and tracks are widened and cuts are made."""

from collections.abc import Iterator

from interslice.curves.spline import Kind
from interslice.image.grid import Grid
from interslice.masks.stack import StructureMask
from interslice.model.cut import Cut
from interslice.model.document import Document
from interslice.model.thicken import thicken_lines


def derive_masks(document: Document, grid: Grid) -> dict[int, StructureMask]:
    (structure_masks,) = (each for each in iter_derive_masks(document, grid) if each is not None)
    return structure_masks


def iter_derive_masks(document: Document, grid: Grid) -> Iterator[dict[int, StructureMask] | None]:
    """Yield None until the last step, which is the result. What the document has made is kept."""
    known = {each.label: document.structure_mask(each) for each in document.drawn}
    structure_masks = {
        each.label: known[each.label] or each.structure_mask for each in document.drawn
    }
    for label in sorted(label for label, structure_mask in known.items() if structure_mask is None):
        structure = document.structures[label]
        if structure.cuts:
            cut, whole = Cut(structure.lines, grid), structure_masks[structure.cuts]
            keys = yield from cut.split(whole.keys)
            fills = yield from cut.split(whole.fills)
            structure_masks[structure.cuts], structure_masks[label] = map(
                StructureMask, keys, fills
            )
        elif structure.kind is not Kind.REGION:
            masks = yield from thicken_lines(structure.lines, structure.width, grid)
            structure_masks[label] = StructureMask(structure.keys, masks)
    yield structure_masks
