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


def zero_crossings(field: Floats) -> Doubles:
    """The points of `zero_lines` in no order, which are much quicker to find."""
    inside, points = field < 0, []
    for step in (0, 1), (1, 0):
        height, width = np.subtract(field.shape, step)
        y, x = np.nonzero(inside[:height, :width] != inside[step[0] :, step[1] :])
        here, there = field[y, x], field[y + step[0], x + step[1]]
        points.append(np.column_stack([x, y]) + np.outer(here / (here - there), step[::-1]))
    return np.vstack(points)


def mask_outlines(mask: SliceMask) -> list[Doubles]:
    if not mask.area:
        return []
    field = np.where(mask.pixels(), np.float32(-1), np.float32(1))
    return [line + np.array([mask.box.left, mask.box.top]) for line in zero_lines(field)]
