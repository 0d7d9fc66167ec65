"""Lets a key drawn in another view correct a filled slice."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from interslice.grid import Grid
from interslice.masks import Bools, Box, SliceMask
from interslice.planes import Plane, line_of, lines
from interslice.surfaces.distance import signed_distance

_REACH_PER_ERROR = 1.5
_LEAST_REACH = 2  # Pixels.


def honour_crossing(
    mask: SliceMask, plane: Plane, crossing: Sequence[tuple[Plane, SliceMask]], grid: Grid
) -> SliceMask:
    """Bend the outline of `mask` so that it agrees with each key along the line where they meet."""
    if not crossing:
        return mask
    pixels = mask.within(Box(0, 0, *grid.slice_shape(plane.axis)))
    drawn = []
    for key_plane, key in crossing:
        rows = lines(pixels, plane.axis, key_plane.axis)
        wanted = np.zeros(rows.shape[1], bool)
        start, line = line_of(key, key_plane, plane)
        wanted[start : start + len(line)] = line
        drawn.append((rows[key_plane.slice], wanted))
        (along,) = (axis for axis in plane.axis.in_plane if axis is not key_plane.axis)
        _bend(rows, key_plane.slice, wanted, (grid.step(key_plane.axis), grid.step(along)))
    # One key's correction may have reached another's line.
    for row, wanted in drawn:
        row[:] = wanted
    return SliceMask.of(pixels)


def _bend(rows: Bools, at: int, wanted: Bools, pixel: tuple[float, float]) -> None:
    """Push the outline in or out, in place, around each stretch of row `at` that is wrong."""
    wrong = rows[at] != wanted
    if not wrong.any():
        return
    distance = signed_distance(rows, pixel)
    y, x = np.ogrid[: rows.shape[0], : rows.shape[1]]
    for sign in (1, -1):
        stretches, _ = ndimage.label(wrong & (wanted == (sign < 0)))
        for (stretch,) in ndimage.find_objects(stretches):
            length = (stretch.stop - stretch.start) * pixel[1]
            # A bump as deep as the error and about as wide, so the outline stays smooth.
            depth = min(float(np.abs(distance[at, stretch]).max()), length) + min(pixel) / 4
            reach = max(_REACH_PER_ERROR * math.sqrt(depth * length), _LEAST_REACH * min(pixel))
            beyond = np.maximum(np.maximum(stretch.start - x, x - stretch.stop + 1), 0)
            away = ((y - at) * pixel[0]) ** 2 + (beyond * pixel[1]) ** 2
            distance += sign * depth * np.exp(-away / (2 * reach**2))
    rows[:] = distance < 0
