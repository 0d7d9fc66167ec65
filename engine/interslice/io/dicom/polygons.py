"""The pixels that the closed contours on one plane enclose together. Points are (x, y)."""

from collections.abc import Sequence

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import arc_lengths
from interslice.curves.rasterise import fill_polygon, polygon_roi
from interslice.curves.spline import signed_area
from interslice.masks.slice_mask import dice

_NESTED_SHARE, _SAME_SHARE = 0.9, 0.9
_SAME_OUTLINE = 0.1  # Pixels, on average.
_SAMPLES_ACROSS = 64


def without_repeats(lines: Sequence[Float64Array]) -> list[int]:
    """The places of the lines that do not repeat an earlier one, from whatever start."""
    if len(lines) < 2:
        return list(range(len(lines)))
    areas = np.array([abs(signed_area(line)) for line in lines])
    corners = np.array([(line.min(axis=0), line.max(axis=0)) for line in lines])
    is_kept = np.ones(len(lines), bool)
    for n, line in enumerate(lines):
        room = _SAME_OUTLINE * arc_lengths(line, closed=True)[-1]
        size = np.ptp(corners[n], axis=0).max()
        is_alike = is_kept[:n] & (np.abs(areas[:n] - areas[n]) <= room)
        is_alike &= np.abs(corners[:n] - corners[n]).max(axis=(1, 2)) <= size / 10
        is_kept[n] = not any(_coincide(lines[m], line) for m in np.flatnonzero(is_alike).tolist())
    return list(np.flatnonzero(is_kept).tolist())


def filled(lines: Sequence[Float64Array], shape: tuple[int, int], is_xor: bool) -> BoolArray:
    """A contour within another is a hole, as planning systems mean it."""
    pixels = np.zeros(shape, bool)
    for line in sorted(lines, key=lambda line: -abs(signed_area(line))):
        there, inside = polygon_roi(line, pixels, even_odd=True)
        if is_xor:
            there ^= inside
        else:
            there[inside] = np.count_nonzero(there[inside]) < _NESTED_SHARE * inside.sum()
    return pixels


def _coincide(first: Float64Array, second: Float64Array) -> bool:
    both = np.vstack([first, second])
    low, size = both.min(axis=0), np.maximum(np.ptp(both, axis=0), 1e-9)
    scaled = ((line - low) / size * _SAMPLES_ACROSS for line in (first, second))
    return (
        dice(*(fill_polygon(e, _SAMPLES_ACROSS, _SAMPLES_ACROSS, True) for e in scaled))
        > _SAME_SHARE
    )
