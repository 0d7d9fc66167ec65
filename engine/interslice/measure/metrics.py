"""How well structures agree with those of a reference."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from interslice._typing import Float64Array
from interslice.image.grid import Grid
from interslice.masks.morphology import boolean_intersection
from interslice.masks.stack import MaskStack, to_array, voxel_count
from interslice.model.structure import default_name
from interslice.segmentation import Segment

_PERCENTILE = 95


def match_structures(own: Sequence[Segment], reference: Sequence[Segment]) -> dict[int, Segment]:
    """Each label's partner: by name, since programs number structures anew, or else by number."""
    ours, theirs = _by_name(own), _by_name(reference)
    found = {ours[name].label: theirs[name] for name in ours.keys() & theirs.keys()}
    free = {each.label: each for each in reference if each not in found.values()}
    shares_names = bool(found)
    for segment in own:
        partner = free.get(segment.label)
        if partner and segment.label not in found:
            is_another = shares_names and _name(segment) != _name(partner)
            if not (is_another and _name(segment) and _name(partner)):
                found[segment.label] = partner
    return found


def dice_and_hd95(
    own: MaskStack, reference: MaskStack, grid: Grid
) -> tuple[float | None, float | None]:
    """Dice, and the greater of the two directions' 95th percentiles of surface distance."""
    sizes = voxel_count(own), voxel_count(reference)
    if not all(sizes):
        return 0.0 if any(sizes) else None, None
    first, second = _surface(own, grid), _surface(reference, grid)
    distance = max(
        np.percentile(KDTree(there, balanced_tree=False).query(here)[0], _PERCENTILE)
        for here, there in ((first, second), (second, first))
    )
    return 2 * voxel_count(boolean_intersection(own, reference, grid)) / sum(sizes), float(distance)


def _surface(masks: MaskStack, grid: Grid) -> Float64Array:
    """The centres of the voxels that have a face outside, in millimetres."""
    box, inside = to_array(masks)
    voxels = np.argwhere(inside & ~ndimage.binary_erosion(inside)) + box.start
    return grid.to_space(voxels[:, ::-1].astype(float))


def _name(segment: Segment) -> str:
    return "" if segment.name == default_name(segment.label) else segment.name.strip().casefold()


def _by_name(segments: Sequence[Segment]) -> dict[str, Segment]:
    counts = Counter(map(_name, segments))
    return {name: each for each in segments if (name := _name(each)) and counts[name] == 1}
