"""Derives the final voxels of a document's structures, by thickening lines and making cuts."""

from interslice.curves.spline import Kind
from interslice.image.grid import Grid
from interslice.masks.stack import StructureMask
from interslice.model.cut import Cut
from interslice.model.document import Document
from interslice.model.fixed_voxels import clear_slices, impose_approved
from interslice.model.thicken import thicken_lines
from interslice.progress import Steps, run_steps


def derive_masks(document: Document, grid: Grid) -> dict[int, StructureMask]:
    """Return the final voxels of each label that is not empty."""
    return run_steps(derive_masks_in_steps(document, grid))


def derive_masks_in_steps(document: Document, grid: Grid) -> Steps[dict[int, StructureMask]]:
    """Do the work of `derive_masks`. Masks that are up to date in the document's cache are kept.

    Several cuts of one region apply in the order of their labels. None touches its approved slices.
    """
    masks, outdated = {}, []
    for structure in document.drawn_structures:
        cached = document.structure_mask(structure)
        masks[structure.label] = cached or structure.structure_mask
        if cached is None:
            outdated.append(structure.label)
    for label in sorted(outdated):
        structure = document.structures[label]
        if structure.cuts:
            cut, region = Cut(structure.lines, grid), masks[structure.cuts]
            near_keys, far_keys = yield from cut.split(region.keys)
            near_fills, far_fills = yield from cut.split(region.fills)
            near = StructureMask(near_keys, near_fills)
            if approved := document.structures[structure.cuts].approved:
                near = impose_approved(near, approved)
                far_keys, far_fills = (clear_slices(far, approved) for far in (far_keys, far_fills))
            masks[structure.cuts] = near
            masks[label] = StructureMask(far_keys, far_fills)
        elif structure.kind is not Kind.REGION:
            thickened = yield from thicken_lines(structure.lines, structure.width, grid)
            masks[label] = StructureMask(structure.keys, thickened)
    return masks
