"""Outlines of images and masks, as closed polygons of (x, y) points."""

import numpy as np
from skimage.measure import find_contours

from interslice.grid import Doubles
from interslice.masks import SliceMask
from interslice_kernels.runtime import Floats


def zero_lines(field: Floats) -> list[Doubles]:
    """The outlines of `field < 0`, closed along the image's edge. Holes have negative area."""
    padded = np.abs(np.pad(field, 1, "edge")) + np.float32(1e-6)
    padded[1:-1, 1:-1] = field
    return [line[:-1, ::-1] - 1 for line in find_contours(padded, 0, positive_orientation="high")]


def mask_outlines(mask: SliceMask) -> list[Doubles]:
    if not mask.area:
        return []
    field = np.where(mask.pixels(), np.float32(-1), np.float32(1))
    return [line + np.array([mask.box.left, mask.box.top]) for line in zero_lines(field)]
