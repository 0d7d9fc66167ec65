"""Finds the parallel planes on which contours lie. Points are (i, j, k) of the image."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice.errors import InputError
from interslice.image.grid import Axis, Grid

_MOST_DIRECTIONS = 50
# In millimetres, or less where voxels are tiny: files round their points, some to 0.1 mm.
_ROUGHNESS, _SAME_PLANE = 0.2, 0.05
_SAME_SLOPE = 0.005


class ContourPlanes(NamedTuple):
    """Parallel planes, which are nearest to lying across `axis`.

    `heights` are theirs in slices at x = y = 0, in order, and they rise by `slope` with each pixel
    along x and y. `step` is the millimetres between two that are one slice apart. `numbers` gives
    each contour's plane, or -1 for a contour that lies in another direction.
    """

    axis: Axis
    slope: Float64Array
    step: float
    heights: Float64Array
    numbers: NDArray[np.intp]


def planes_of(contours: Sequence[Float64Array], grid: Grid) -> Iterator[ContourPlanes]:
    """For each direction in turn. Nearly all files have one."""
    if not contours:
        return
    steps, scale = grid.affine[:3, :3], min(1, 2 * min(grid.spacing))
    starts = np.cumsum([0, *map(len, contours)])
    points = np.vstack(contours) @ steps.T
    owners = np.repeat(range(len(contours)), np.diff(starts))
    centres = np.add.reduceat(points, starts[:-1]) / np.diff(starts)[:, None]
    points -= centres[owners]
    sizes = np.maximum.reduceat(np.linalg.norm(points, axis=1), starts[:-1])
    is_left = np.ones(len(contours), bool)
    for _ in range(_MOST_DIRECTIONS):
        largest = int(np.where(is_left, sizes, -1).argmax())
        off = np.abs(points @ _normal(points[starts[largest] : starts[largest + 1]], steps))
        room = scale * _ROUGHNESS + _SAME_SLOPE * sizes
        is_own = is_left & (np.maximum.reduceat(off, starts[:-1]) <= room)
        is_own[largest] = True
        yield _planes(_normal(points[is_own[owners]], steps), centres, is_own, grid, scale)
        is_left &= ~is_own
        if not is_left.any():
            return
    raise InputError("Its contours do not lie on parallel planes, so they enclose no volume.")


def _normal(points: Float64Array, steps: Float64Array) -> Float64Array:
    """Of the best plane through the origin. Points on a line lie on a slice if they can."""
    spread = points.T @ points
    in_slice = steps[:, :2] @ steps[:, :2].T
    nudge = 1e-9 * (np.trace(spread) + 1e-9) / np.trace(in_slice)
    return np.asarray(np.linalg.eigh(spread + nudge * in_slice)[1][:, 0])


def _planes(
    normal: Float64Array, centres: Float64Array, is_own: NDArray[np.bool_], grid: Grid, scale: float
) -> ContourPlanes:
    rises = normal @ grid.affine[:3, :3]  # Millimetres with a step along i, j and k.
    axis = list(Axis)[int(np.abs(rises / grid.spacing).argmax())]
    rise = float(rises[axis.number])
    own = np.flatnonzero(is_own)
    heights = centres[own] @ normal / rise
    order = heights.argsort()
    is_new = np.diff(heights[order], prepend=-np.inf) > scale * _SAME_PLANE / abs(rise)
    numbers = np.full(len(centres), -1)
    numbers[own[order]] = is_new.cumsum() - 1
    means = np.bincount(numbers[own], heights) / np.bincount(numbers[own])
    return ContourPlanes(axis, -np.delete(rises, axis.number) / rise, abs(rise), means, numbers)
