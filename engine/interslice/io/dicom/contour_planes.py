"""Finds the parallel planes on which contours lie. Points are (i, j, k) of the image."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float64Array
from interslice.errors import InputError
from interslice.image.grid import Axis, Grid

_MAX_DIRECTIONS = 50
# How far a point may be from its contour's plane, and a contour from another in the same plane.
# Files round their points, some to 0.1 mm. Both are millimetres, and shrink where voxels are tiny.
_ROUGHNESS, _PLANE_TOLERANCE = 0.2, 0.05
_SLOPE_TOLERANCE = 0.005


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


def find_planes(contours: Sequence[Float64Array], grid: Grid) -> Iterator[ContourPlanes]:
    """Yield the planes of the contours, one direction at a time. Nearly all files have just one."""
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
    for _ in range(_MAX_DIRECTIONS):
        largest = int(np.where(is_left, sizes, -1).argmax())
        normal = _fit_normal(points[starts[largest] : starts[largest + 1]], steps)
        distances = np.abs(points @ normal)
        tolerance = scale * _ROUGHNESS + _SLOPE_TOLERANCE * sizes
        is_parallel = is_left & (np.maximum.reduceat(distances, starts[:-1]) <= tolerance)
        is_parallel[largest] = True
        normal = _fit_normal(points[is_parallel[owners]], steps)
        yield _group_by_plane(normal, centres, is_parallel, grid, scale)
        is_left &= ~is_parallel
        if not is_left.any():
            return
    raise InputError("Its contours do not lie on parallel planes, so they enclose no volume.")


def _fit_normal(points: Float64Array, steps: Float64Array) -> Float64Array:
    """Return the normal of the plane through the origin that best fits some points.

    Points on one line fit many planes, and are then put on a slice of the image if they can be.
    """
    spread = points.T @ points
    in_slice = steps[:, :2] @ steps[:, :2].T
    nudge = 1e-9 * (np.trace(spread) + 1e-9) / np.trace(in_slice)
    return np.asarray(np.linalg.eigh(spread + nudge * in_slice)[1][:, 0])


def _group_by_plane(
    normal: Float64Array, centres: Float64Array, is_parallel: BoolArray, grid: Grid, scale: float
) -> ContourPlanes:
    """Group the contours that have this normal by the plane on which each lies."""
    rises = normal @ grid.affine[:3, :3]  # Millimetres with a step along i, j and k.
    axis = list(Axis)[int(np.abs(rises / grid.spacing).argmax())]
    rise = float(rises[axis.number])
    members = np.flatnonzero(is_parallel)
    heights = centres[members] @ normal / rise
    order = heights.argsort()
    is_new = np.diff(heights[order], prepend=-np.inf) > scale * _PLANE_TOLERANCE / abs(rise)
    numbers = np.full(len(centres), -1)
    numbers[members[order]] = is_new.cumsum() - 1
    means = np.bincount(numbers[members], heights) / np.bincount(numbers[members])
    return ContourPlanes(axis, -np.delete(rises, axis.number) / rise, abs(rise), means, numbers)
