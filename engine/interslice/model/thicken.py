"""Gives a sheet its thickness and a track its radius."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from interslice._typing import Float64Array
from interslice.curves.polyline import match_dtw, resample_by_arclength
from interslice.curves.rasterise import mark_nearest, mark_within
from interslice.image.grid import Grid
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.progress import Steps

_SAMPLE_STEP = 0.5  # The distance between the points that stand for the surface, in pixels.


def thicken_lines(
    lines: Mapping[SliceIndex, Float64Array], width: float, grid: Grid
) -> Steps[MaskStack]:
    """Return the voxels that a sheet or a track passes through, and those within `width` / 2 mm.

    `lines` are in slice order. Nothing is added beyond the first slice and the last.
    """
    axis, radius = next(iter(lines)).axis, width / 2
    spacing = np.array([*grid.pixel_size(axis)[::-1], grid.step(axis)])
    # With no width only the pixels matter, so the height of a slice needs no samples.
    slice_step = spacing[2] / spacing[:2].min() if radius > 0 else 0
    samples = defaultdict(list)
    for number, part in _sample_by_slice(lines, slice_step):
        samples[number].append(part)
        yield None
    points = {number: np.vstack(parts) for number, parts in samples.items()}

    masks, halo = {}, math.ceil(radius / spacing[2] + 0.5)
    for plane, line in lines.items():
        number, pixels = plane.slice, np.zeros(grid.slice_shape(axis), bool)
        mark_nearest(pixels, np.vstack([line, points[number][:, :2]]))
        if radius:
            nearby = [points[n] for n in range(number - halo, number + halo + 1) if n in points]
            offsets = (np.vstack(nearby) - (0, 0, number)) * spacing
            mark_within(pixels, offsets[np.abs(offsets[:, 2]) <= radius], radius, spacing[:2])
        masks[plane] = SliceMask.from_pixels(pixels)
        yield None
    return masks


def sample_lines(lines: Mapping[SliceIndex, Float64Array], grid: Grid) -> Float64Array:
    """Return dense (i, j, k) points on the surface or the path that a width is measured from."""
    axis = next(iter(lines)).axis
    slice_step = grid.step(axis) / min(grid.pixel_size(axis))
    points = np.vstack([part for _, part in _sample_by_slice(lines, slice_step)])
    return np.insert(points[:, :2], axis.number, points[:, 2], axis=1)


def _sample_by_slice(
    lines: Mapping[SliceIndex, Float64Array], slice_step: float
) -> Iterator[tuple[int, Float64Array]]:
    """Yield (x, y, slice) points on the lines and between them, each with the nearest slice."""
    dense = {
        plane.slice: resample_by_arclength(line, _SAMPLE_STEP) for plane, line in lines.items()
    }
    for number, line in dense.items():
        yield number, np.insert(line, 2, number, axis=1)
        if number + 1 in dense:
            rows = _sample_between(line, dense[number + 1], slice_step) + np.array([0, 0, number])
            yield number, rows[: (len(rows) + 1) // 2].reshape(-1, 3)
            yield number + 1, rows[len(rows) // 2 :].reshape(-1, 3)


def _sample_between(first: Float64Array, second: Float64Array, slice_step: float) -> Float64Array:
    """Return rows of points from one slice's line to the next, `slice_step` pixels away."""
    first, second = match_dtw(first, second)
    longest = math.hypot(np.linalg.norm(second - first, axis=1).max(), slice_step)
    # An odd count has a middle row, which both slices take, so that their voxels touch.
    t = np.linspace(0, 1, 2 * math.ceil(longest / _SAMPLE_STEP / 2) + 3)[:, None, None]
    return np.dstack([first + t * (second - first), np.broadcast_to(t, (len(t), len(first), 1))])
