"""Gives a sheet its thickness and a track its radius."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import match_dtw, resample_by_arclength
from interslice.curves.rasterise import mark_nearest
from interslice.image.grid import Grid
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex

_STEP = 0.5  # Pixels between the points that stand for the surface.


def thicken_lines(
    lines: Mapping[SliceIndex, Float64Array], width: float, grid: Grid
) -> Generator[None, None, MaskStack]:
    """The voxels that the lines pass through on their way, and those within `width` / 2 mm.

    `lines` are in slice order. Nothing is added beyond the first and the last.
    """
    axis, radius = next(iter(lines)).axis, width / 2
    scale = np.array([*grid.pixel_size(axis)[::-1], grid.step(axis)])
    clouds = defaultdict(list)
    for n, part in _parts(lines, scale[2] / scale[:2].min() * (radius > 0)):
        clouds[n].append(part)
        yield None
    points = {n: np.vstack(parts) for n, parts in clouds.items()}

    masks, reach = {}, math.ceil(radius / scale[2] + 0.5)
    for plane, line in lines.items():
        n, pixels = plane.slice, np.zeros(grid.slice_shape(axis), bool)
        mark_nearest(pixels, np.vstack([line, points[n][:, :2]]))
        if radius:
            near = np.vstack([points[m] for m in range(n - reach, n + reach + 1) if m in points])
            near = (near - (0, 0, n)) * scale
            mark_within(pixels, near[np.abs(near[:, 2]) <= radius], radius, scale[:2])
        masks[plane] = SliceMask.of(pixels)
        yield None
    return masks


def core_points(lines: Mapping[SliceIndex, Float64Array], grid: Grid) -> Float64Array:
    """Points of (i, j, k) all over the surface or the path that a width is measured from."""
    axis = next(iter(lines)).axis
    rise = grid.step(axis) / min(grid.pixel_size(axis))
    points = np.vstack([part for _, part in _parts(lines, rise)])
    return np.insert(points[:, :2], axis.number, points[:, 2], axis=1)


def _parts(
    lines: Mapping[SliceIndex, Float64Array], rise: float
) -> Iterator[tuple[int, Float64Array]]:
    """Points of (x, y, slice) on the lines and between them, with the slice that is nearest."""
    dense = {plane.slice: resample_by_arclength(line, _STEP) for plane, line in lines.items()}
    for n, line in dense.items():
        yield n, np.insert(line, 2, n, axis=1)
        if n + 1 in dense:
            between = _between(line, dense[n + 1], rise) + np.array([0, 0, n])
            yield n, between[: (len(between) + 1) // 2].reshape(-1, 3)
            yield n + 1, between[len(between) // 2 :].reshape(-1, 3)


def _between(first: Float64Array, second: Float64Array, rise: float) -> Float64Array:
    """Rows of points from one slice's line to the next's, which is `rise` pixels away."""
    first, second = match_dtw(first, second)
    longest = math.hypot(np.linalg.norm(second - first, axis=1).max(), rise)
    # An odd count has a middle row, which both slices take, so that their voxels touch.
    t = np.linspace(0, 1, 2 * math.ceil(longest / _STEP / 2) + 3)[:, None, None]
    return np.dstack([first + t * (second - first), np.broadcast_to(t, (len(t), len(first), 1))])


def mark_within(
    pixels: BoolArray, points: Float64Array, radius: float, pixel: Float64Array
) -> None:
    """`points` are in millimetres, with the slice at z = 0."""
    under = np.zeros(pixels.shape, bool)
    mark_nearest(under, np.clip(points[:, :2] / pixel, 0, np.subtract(pixels.shape[::-1], 1)))
    size = 2 * np.ceil(radius / pixel[::-1] + 0.5).astype(int) + 1
    y, x = np.nonzero(ndimage.maximum_filter(under, size.tolist()) & ~pixels)
    centres = np.column_stack([x * pixel[0], y * pixel[1], np.zeros(len(x))])
    tree = KDTree(points, balanced_tree=False)
    pixels[y, x] = np.isfinite(tree.query(centres, distance_upper_bound=radius + 1e-6)[0])
