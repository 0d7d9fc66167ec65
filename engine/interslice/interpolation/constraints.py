"""Lets a key drawn in another view correct a filled slice."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice._typing import BoolArray
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice_kernels.filters import signed_distances
from interslice_kernels.runtime import Runtime

_LEAST_REACH = 2  # Pixels.
_LEAST_ROOM = 12


def honour_crossing(
    runtime: Runtime,
    mask: SliceMask,
    plane: SliceIndex,
    crossing: Sequence[tuple[SliceIndex, SliceMask]],
    grid: Grid,
) -> SliceMask:
    """Bend the outline of `mask` so that it agrees with each key along the line where they meet."""
    if not crossing:
        return mask
    pixels = mask.within(Box.whole(grid.slice_shape(plane.axis)))
    drawn = []
    for key_plane, key in crossing:
        rows = _lines(pixels, plane.axis, key_plane.axis)
        wanted = np.zeros(rows.shape[1], bool)
        start, line = _line_of(key, key_plane, plane)
        wanted[start : start + len(line)] = line
        drawn.append((rows[key_plane.slice], wanted))
        (along,) = (axis for axis in plane.axis.in_plane if axis is not key_plane.axis)
        _bend(runtime, rows, key_plane.slice, wanted, (grid.step(key_plane.axis), grid.step(along)))
    # One key's correction may have reached another's line.
    for row, wanted in drawn:
        row[:] = wanted
    return SliceMask.of(pixels)


def _bend(
    runtime: Runtime, rows: BoolArray, at: int, wanted: BoolArray, pixel: tuple[float, float]
) -> None:
    """Push the outline in or out, in place, around each stretch of row `at` that is wrong."""
    wrong = rows[at] != wanted
    if not wrong.any():
        return
    top, bottom = _with_room(np.append(np.flatnonzero(rows.any(axis=1)), at), rows.shape[0])
    left, right = _with_room(np.flatnonzero(rows.any(axis=0) | wanted), rows.shape[1])
    (distance,) = runtime.download(
        signed_distances(runtime, rows[None, top:bottom, left:right], pixel)
    )
    errors = np.abs(distance[at - top])
    y, x = np.arange(top, bottom) - at, np.arange(right - left)
    for sign in (1, -1):
        stretches, _ = ndimage.label((wrong & (wanted == (sign < 0)))[left:right])
        for (stretch,) in ndimage.find_objects(stretches):
            length = (stretch.stop - stretch.start) * pixel[1]
            # A bump as deep as the error and about as wide, so the outline stays smooth.
            depth = min(float(errors[stretch].max()), length) + min(pixel) / 4
            reach = max(math.sqrt(depth * length), _LEAST_REACH * min(pixel))
            beyond = np.maximum(np.maximum(stretch.start - x, x - stretch.stop + 1), 0)
            down = np.exp(-0.5 * (y * pixel[0] / reach) ** 2)
            along = np.exp(-0.5 * (beyond * pixel[1] / reach) ** 2)
            distance += sign * depth * np.outer(down, along)
    rows[top:bottom, left:right] = distance < 0


def _with_room(indices: NDArray[np.intp], count: int) -> tuple[int, int]:
    room = _LEAST_ROOM + int(np.ptp(indices)) // 4
    return max(int(indices.min()) - room, 0), min(int(indices.max()) + room + 1, count)


def _line_of(mask: SliceMask, plane: SliceIndex, cut: SliceIndex) -> tuple[int, BoolArray]:
    """The part of `mask`, which lies on `plane`, that the crossing plane `cut` passes through."""
    return mask.column(cut.slice) if cut.axis is plane.axis.in_plane[0] else mask.row(cut.slice)


def _lines(pixels: BoolArray, axis: Axis, crossing: Axis) -> BoolArray:
    """A view of a slice across `axis` in which row n is its line of slice n across `crossing`."""
    return pixels.T if crossing is axis.in_plane[0] else pixels
