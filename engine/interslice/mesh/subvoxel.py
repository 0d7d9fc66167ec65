"""Locates a surface between a voxel inside it and a neighbour outside.

Curves, filled slices, widths and walls give that place to a fraction of a voxel, which a mask
loses. Where there are none, it is estimated from the smooth outlines of the voxels.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from interslice._typing import BoolArray, Float64Array
from interslice.chunks import chunk_slices
from interslice.curves.smooth_outlines import find_crossings
from interslice.image.grid import Axis, Grid
from interslice.image.wall import WallDepths
from interslice.masks.stack import SliceIndex
from interslice.model.thicken import sample_lines

# Two voxels lie by the same outline if their distances from it add up to no more than this.
_MAX_STEPS_ACROSS_SLICES, _MAX_PIXELS_WITHIN_SLICE = 3, 1.3
# A region's mesh and mask must have nearly one volume. A width is exact, and there the voxels are
# only an estimate.
_RIM_VOLUME_TOLERANCE, _WIDTH_VOLUME_TOLERANCE = 0.015, 0.5
_CHUNK_VOXELS = 2**19
_MIN_WEIGHT = 1e-3  # Of an outline that runs level, as both do on a flat face.


class Boundary(NamedTuple):
    """The true place of a structure's surface between its voxels.

    `locate(inner, outer, estimate)` takes pairs of neighbouring (i, j, k), and returns how far the
    surface lies from each inner voxel toward the outer one, from 0 to 1. It falls back on the
    `estimate`. That place is best known within the slices across `axis`. The volume that it
    encloses may differ from the voxels' by the fraction `volume_tolerance`.
    """

    axis: Axis
    locate: Callable[[Float64Array, Float64Array, Float64Array], Float64Array]
    volume_tolerance: float


def estimate_fractions(inside: BoolArray, halfway: Float64Array) -> Float64Array:
    """Return how far a smooth surface lies from inner voxels toward their outer neighbours.

    `halfway` are the (i, j, k) between all such pairs in `inside`, whose border is unset. Each pair
    lies on two slices. The one on which the outline is steeper counts for more, since it passes
    more voxels' centres there, and those pin it down.
    """
    # A pair is named by its flat index on a lattice of half voxels.
    strides = np.cumprod([1.0, *(2 * side for side in inside.shape[:0:-1])])
    names = 2 * halfway @ strides
    order = np.argsort(names)
    names, sums, weights = names[order], np.zeros(len(names)), np.zeros(len(names))
    for axis in Axis:
        slices, (across, down) = axis.slices(inside), (strides[at.number] for at in axis.in_plane)
        for chunk in chunk_slices(len(slices), max(_CHUNK_VOXELS // slices[0].size, 1)):
            found = find_crossings(part := np.ascontiguousarray(slices[chunk]))
            n, y, x = np.unravel_index(found.pixels, part.shape)
            own = (2 * x + found.outward.real) * across + (2 * y + found.outward.imag) * down
            at = order[np.searchsorted(names, own + 2 * (n + chunk.start) * strides[axis.number])]
            weight = found.slopes**2 + _MIN_WEIGHT
            sums[at] += weight * found.fractions
            weights[at] += weight
    return sums / weights


def locate_wall(
    wall: WallDepths, grid: Grid, inner: Float64Array, outer: Float64Array, estimate: Float64Array
) -> Float64Array:
    """Return how far a wall lies from each inner voxel (i, j, k) toward its outer neighbour.

    Where it does not pass between the two, as after an edit, the `estimate` holds.
    """
    depth, outer_depth = (
        wall.look_up(np.ravel_multi_index(voxels.astype(int).T[::-1], grid.shape, "clip"))
        for voxels in (inner, outer)
    )
    is_crossed = (depth >= 0) & (outer_depth <= 0) & (depth > outer_depth)
    return np.where(is_crossed, depth / np.maximum(depth - outer_depth, 1e-9), estimate)


def boundary_from_rims(rims: Mapping[SliceIndex, Float64Array], grid: Grid) -> Boundary:
    """Return the boundary of a region, given its outlines on parallel slices.

    `rims` are (x, y) points along those outlines, at most a pixel apart.
    """
    axis = next(iter(rims)).axis
    pixel_size = np.array(grid.pixel_size(axis)[::-1])
    limit_across = _MAX_STEPS_ACROSS_SLICES * max(grid.step(axis), *pixel_size)
    limit_within = _MAX_PIXELS_WITHIN_SLICE * pixel_size.max()

    def distances_to_rims(voxels: Float64Array) -> Float64Array:
        distances, slices = np.full(len(voxels), np.inf), voxels[:, axis.number].astype(int)
        points = axis.to_slice_points(voxels) * pixel_size
        order = np.argsort(slices, kind="stable")
        for on_slice in np.split(order, np.flatnonzero(np.diff(slices[order])) + 1):
            rim = rims.get(SliceIndex(axis, slices[on_slice[0]]))
            if rim is not None and len(rim):
                tree = KDTree(rim * pixel_size, balanced_tree=False)
                distances[on_slice] = tree.query(points[on_slice])[0]
        return distances

    def locate(inner: Float64Array, outer: Float64Array, estimate: Float64Array) -> Float64Array:
        depth, height = np.minimum(distances_to_rims(np.vstack([inner, outer])), 1e9).reshape(2, -1)
        limit = np.where(inner[:, axis.number] != outer[:, axis.number], limit_across, limit_within)
        # Past the limit they lie by different outlines, as where one of two islands ends.
        confidence = np.clip(2 - (depth + height) / limit, 0, 1)
        return np.array(
            estimate + confidence * (depth / np.maximum(depth + height, 1e-9) - estimate)
        )

    return Boundary(axis, locate, _RIM_VOLUME_TOLERANCE)


def boundary_from_lines(
    lines: Mapping[SliceIndex, Float64Array], width: float, grid: Grid
) -> Boundary:
    """Return the boundary of a sheet or a track that is `width` millimetres across."""
    axis, tree = next(iter(lines)).axis, KDTree(sample_lines(lines, grid) * grid.spacing)
    first, last = min(lines).slice, max(lines).slice

    def locate(inner: Float64Array, outer: Float64Array, estimate: Float64Array) -> Float64Array:
        near, far = (np.asarray(tree.query(voxels * grid.spacing)[0]) for voxels in (inner, outer))
        is_within = (first <= outer[:, axis.number]) & (outer[:, axis.number] <= last)
        is_crossed = is_within & (near <= width / 2) & (far > width / 2)
        return np.where(is_crossed, (width / 2 - near) / np.maximum(far - near, 1e-9), estimate)

    return Boundary(axis, locate, _WIDTH_VOLUME_TOLERANCE)
