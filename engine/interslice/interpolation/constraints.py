"""Lets a key that was drawn in another view correct a filled slice."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from interslice._typing import BoolArray
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.interpolation.parameters import CrossingParameters
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice_kernels.filters import compute_signed_distances
from interslice_kernels.runtime import Runtime


def honour_crossing_keys(
    runtime: Runtime,
    mask: SliceMask,
    plane: SliceIndex,
    crossing: Sequence[tuple[SliceIndex, SliceMask]],
    grid: Grid,
    parameters: CrossingParameters,
) -> SliceMask:
    """Bend the outline of `mask` so that it agrees with each key along the line where they meet."""
    if not crossing:
        return mask
    pixels = mask.pixels_in(Box.whole(grid.slice_shape(plane.axis)))
    drawn = []
    for key_plane, key in crossing:
        rows = _view_as_rows(pixels, plane.axis, key_plane.axis)
        wanted = np.zeros(rows.shape[1], bool)
        start, line = _read_line(key, key_plane, plane)
        wanted[start : start + len(line)] = line
        drawn.append((rows[key_plane.slice], wanted))
        (along,) = (axis for axis in plane.axis.in_plane if axis is not key_plane.axis)
        pixel = grid.step(key_plane.axis), grid.step(along)
        _bend_outline(runtime, rows, key_plane.slice, wanted, pixel, parameters)
    # One key's correction may have reached another's line.
    for row, wanted in drawn:
        row[:] = wanted
    return SliceMask.from_pixels(pixels)


def _bend_outline(
    runtime: Runtime,
    rows: BoolArray,
    at: int,
    wanted: BoolArray,
    pixel: tuple[float, float],
    parameters: CrossingParameters,
) -> None:
    """Move the outline in or out, in place, around each stretch of row `at` that is wrong."""
    wrong = rows[at] != wanted
    if not wrong.any():
        return
    ys = np.append(np.flatnonzero(rows.any(axis=1)), at)
    xs = np.flatnonzero(rows.any(axis=0) | wanted)
    tight = Box.between((ys.min(), xs.min()), (ys.max() + 1, xs.max() + 1))
    extra = [int(parameters.padding_fraction * (side - 1)) for side in tight.shape]
    box = tight.grow([parameters.min_padding + more for more in extra], rows.shape)
    (distance,) = runtime.download(compute_signed_distances(runtime, rows[box][None], pixel))
    errors = np.abs(distance[at - box.top])
    y, x = np.arange(box.top, box.bottom) - at, np.arange(box.right - box.left)
    for sign in (1, -1):
        stretches, _ = ndimage.label((wrong & (wanted == (sign < 0)))[box.left : box.right])
        for (stretch,) in ndimage.find_objects(stretches):
            length = (stretch.stop - stretch.start) * pixel[1]
            # The bump is as deep as the error and about as wide, so the outline stays smooth.
            depth = min(float(errors[stretch].max()), length) + parameters.extra_depth * min(pixel)
            sigma = max(math.sqrt(depth * length), parameters.min_sigma * min(pixel))
            beyond = np.maximum(np.maximum(stretch.start - x, x - stretch.stop + 1), 0)
            down = np.exp(-0.5 * (y * pixel[0] / sigma) ** 2)
            along = np.exp(-0.5 * (beyond * pixel[1] / sigma) ** 2)
            distance += sign * depth * np.outer(down, along)
    rows[box] = distance < 0


def _read_line(mask: SliceMask, plane: SliceIndex, cut: SliceIndex) -> tuple[int, BoolArray]:
    """Return the start and the pixels of the line along which `cut` crosses a mask on `plane`."""
    return mask.column(cut.slice) if cut.axis is plane.axis.in_plane[0] else mask.row(cut.slice)


def _view_as_rows(pixels: BoolArray, axis: Axis, crossing: Axis) -> BoolArray:
    """Return a view of a slice across `axis`, whose row n lies in the slice n across `crossing`."""
    return pixels.T if crossing is axis.in_plane[0] else pixels
