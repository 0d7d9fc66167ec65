"""Measures what an edit has changed, slice by slice."""

from collections import Counter

import numpy as np

from interslice.image.grid import Axis
from interslice.masks.slice_mask import EMPTY_MASK, bounding_box
from interslice.masks.stack import MaskStack, SliceIndex, reslice


def count_changed_voxels(before: MaskStack, after: MaskStack) -> dict[SliceIndex, int]:
    """Return how many voxels differ on each slice, across any axis, on which some do."""
    axis = next((plane.axis for plane in after), Axis.K)
    before, after = reslice(axis, before), reslice(axis, after)
    counts: dict[Axis, Counter[int]] = {along: Counter() for along in Axis}
    x, y = axis.in_plane
    for plane in before.keys() | after.keys():
        old, new = before.get(plane, EMPTY_MASK), after.get(plane, EMPTY_MASK)
        if old != new:
            box = bounding_box([old, new])
            differs = old.pixels_in(box) != new.pixels_in(box)
            counts[axis][plane.slice] = int(np.count_nonzero(differs))
            counts[x].update(dict(enumerate(differs.sum(axis=0).tolist(), box.left)))
            counts[y].update(dict(enumerate(differs.sum(axis=1).tolist(), box.top)))
    return {SliceIndex(along, n): count for along in Axis for n, count in (+counts[along]).items()}
