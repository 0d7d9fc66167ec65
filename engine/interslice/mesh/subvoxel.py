"""Where a surface passes between a voxel inside it and a neighbour outside.

Curves, filled slices and widths know that to a fraction of a voxel, which a mask forgets.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from interslice._typing import Float64Array
from interslice.image.grid import Axis, Grid
from interslice.masks.stack import SliceIndex
from interslice.model.thicken import sample_lines

_STEEPEST = 3  # How far an outline can move between slices and be the same one, in slice steps.
_SLACK = 1.3
# A region's mesh and mask must tell one volume. A width is exact, and its voxels are the estimate.
_RIM_LEEWAY, _WIDTH_LEEWAY = 0.015, 0.5


class Boundary(NamedTuple):
    """`shares(inner, outer)` is how far it lies from each inner voxel toward the outer, 0 to 1.

    It is best known within the slices across `axis`. What it encloses may differ from the voxels'
    volume by the share `leeway`.
    """

    axis: Axis
    shares: Callable[[Float64Array, Float64Array], Float64Array]
    leeway: float


def through_rims(rims: Mapping[SliceIndex, Float64Array], grid: Grid) -> Boundary:
    """`rims` are (x, y) points, a pixel apart at most, along the outlines on parallel slices."""
    axis = next(iter(rims)).axis
    pixel = np.array(grid.pixel_size(axis)[::-1])

    def distances(voxels: Float64Array) -> Float64Array:
        found, slices = np.full(len(voxels), np.inf), voxels[:, axis.number].astype(int)
        on_slice = np.delete(voxels, axis.number, axis=1) * pixel
        order = np.argsort(slices, kind="stable")
        for these in np.split(order, np.flatnonzero(np.diff(slices[order])) + 1):
            rim = rims.get(SliceIndex(axis, slices[these[0]]))
            if rim is not None and len(rim):
                found[these] = KDTree(rim * pixel, balanced_tree=False).query(on_slice[these])[0]
        return found

    def shares(inner: Float64Array, outer: Float64Array) -> Float64Array:
        depth, height = np.minimum(distances(np.vstack([inner, outer])), 1e9).reshape(2, -1)
        is_across = inner[:, axis.number] != outer[:, axis.number]
        reach = np.where(is_across, _STEEPEST * max(grid.step(axis), *pixel), _SLACK * pixel.max())
        # Further apart, the two are near different outlines, as where one of two islands ends.
        trust = np.clip(2 - (depth + height) / reach, 0, 1)
        return np.array(0.5 + trust * (depth / np.maximum(depth + height, 1e-9) - 0.5))

    return Boundary(axis, shares, _RIM_LEEWAY)


def around_lines(lines: Mapping[SliceIndex, Float64Array], width: float, grid: Grid) -> Boundary:
    axis, core = next(iter(lines)).axis, KDTree(sample_lines(lines, grid) * grid.spacing)
    first, last = min(lines).slice, max(lines).slice

    def shares(inner: Float64Array, outer: Float64Array) -> Float64Array:
        near, far = (np.asarray(core.query(each * grid.spacing)[0]) for each in (inner, outer))
        is_within = (first <= outer[:, axis.number]) & (outer[:, axis.number] <= last)
        is_crossed = is_within & (near <= width / 2) & (far > width / 2)
        return np.where(is_crossed, (width / 2 - near) / np.maximum(far - near, 1e-9), 0.5)

    return Boundary(axis, shares, _WIDTH_LEEWAY)
