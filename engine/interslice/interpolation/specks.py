"""Tells stray voxels, as a slip of the brush leaves them, from the keys of a label."""

import numpy as np
from scipy import ndimage

from interslice.masks.stack import MaskStack, interior_point, to_array

_MAX_SPECK_VOXELS = 9  # A dab of a small brush.
_MAX_STRAY_VOXELS = 100  # Of one label.


def are_specks(masks: MaskStack) -> bool:
    """Return whether some voxels are few, and all in tiny pieces."""
    if not 0 < (count := sum(mask.area for mask in masks.values())) <= _MAX_STRAY_VOXELS:
        return not count
    pieces, _ = ndimage.label(to_array(masks)[1], np.ones((3, 3, 3)))
    return bool(np.bincount(pieces[pieces > 0]).max() <= _MAX_SPECK_VOXELS)


def describe_place(masks: MaskStack) -> str:
    """Return one of the voxels as text, such as "(i, j, k) = (3, 4, 5)"."""
    return f"(i, j, k) = {tuple(number for _, number in sorted(interior_point(masks).items()))}"
