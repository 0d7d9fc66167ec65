"""Finds the pixels that the closed contours on one plane enclose together. Points are (x, y)."""

from collections.abc import Sequence

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import arc_lengths, signed_area
from interslice.curves.rasterise import fill_polygon, polygon_roi
from interslice.masks.slice_mask import dice

_NESTED_FRACTION = 0.9  # A contour with this much of its area inside others is a hole.
_REPEAT_DICE = 0.9  # Two contours with a higher Dice score than this can be repeats.
_REPEAT_DISTANCE = 0.1  # Repeats lie within this many pixels of each other, on average.
_SAMPLES_ACROSS = 64


def find_distinct(lines: Sequence[Float64Array]) -> list[int]:
    """Return the indices of the lines that do not repeat an earlier one, wherever they start."""
    if len(lines) < 2:
        return list(range(len(lines)))
    areas = np.array([abs(signed_area(line)) for line in lines])
    corners = np.array([(line.min(axis=0), line.max(axis=0)) for line in lines])
    is_kept = np.ones(len(lines), bool)
    for n, line in enumerate(lines):
        tolerance = _REPEAT_DISTANCE * arc_lengths(line, closed=True)[-1]
        size = np.ptp(corners[n], axis=0).max()
        is_alike = is_kept[:n] & (np.abs(areas[:n] - areas[n]) <= tolerance)
        is_alike &= np.abs(corners[:n] - corners[n]).max(axis=(1, 2)) <= size / 10
        is_kept[n] = not any(_coincide(lines[m], line) for m in np.flatnonzero(is_alike).tolist())
    return list(np.flatnonzero(is_kept).tolist())


def fill_contours(lines: Sequence[Float64Array], shape: tuple[int, int], is_xor: bool) -> BoolArray:
    """Return the pixels that lines enclose. One within another is a hole, as in planning systems.

    With `is_xor`, every overlap of two lines is outside.
    """
    pixels = np.zeros(shape, bool)
    for line in sorted(lines, key=lambda line: -abs(signed_area(line))):
        region, inside = polygon_roi(line, pixels, even_odd=True)
        if is_xor:
            region ^= inside
        else:
            region[inside] = np.count_nonzero(region[inside]) < _NESTED_FRACTION * inside.sum()
    return pixels


def _coincide(first: Float64Array, second: Float64Array) -> bool:
    """Return whether two lines enclose nearly the same area, however small they are."""
    both = np.vstack([first, second])
    low, size = both.min(axis=0), np.maximum(np.ptp(both, axis=0), 1e-9)
    scaled = ((line - low) / size * _SAMPLES_ACROSS for line in (first, second))
    masks = (fill_polygon(line, _SAMPLES_ACROSS, _SAMPLES_ACROSS, True) for line in scaled)
    return dice(*masks) > _REPEAT_DICE
