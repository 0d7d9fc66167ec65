"""Turns curves and polygons into pixels. Points are (x, y)."""

from collections.abc import Sequence

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import resample_by_arclength
from interslice.curves.spline import Curve
from interslice.masks.slice_mask import SliceMask


def rasterise(curves: Sequence[Curve], shape: tuple[int, int]) -> SliceMask:
    """The pixels whose centres closed curves enclose, in order, and those on open curves."""
    pixels = np.zeros(shape, bool)
    for curve in curves:
        if not curve.closed:
            mark_nearest(pixels, resample_by_arclength(curve.outline, 0.5))
            continue
        around, inside = polygon_roi(curve.outline, pixels)
        around[inside] = not curve.hole
    return SliceMask.of(pixels)


def polygon_roi(
    polygon: Float64Array, pixels: BoolArray, even_odd: bool = False
) -> tuple[BoolArray, BoolArray]:
    """A view of the pixels around a polygon, and which of those it encloses."""
    low = np.clip(np.floor(polygon.min(axis=0)), 0, pixels.shape[::-1]).astype(int)
    high = np.clip(np.ceil(polygon.max(axis=0)) + 1, 0, pixels.shape[::-1]).astype(int)
    around = pixels[low[1] : high[1], low[0] : high[0]]
    return around, fill_polygon(polygon - low, around.shape[1], around.shape[0], even_odd)


def mark_nearest(pixels: BoolArray, points: Float64Array) -> None:
    """Set the pixel that holds each point, if there is one."""
    nearest = np.floor(points + 0.5).astype(int)
    x, y = nearest[((nearest >= 0) & (nearest < pixels.shape[::-1])).all(axis=1)].T
    pixels[y, x] = True


def fill_polygon(
    polygon: Float64Array, width: int, height: int, even_odd: bool = False
) -> BoolArray:
    """By winding number unless `even_odd`, so that a stroke past its own start leaves no hole."""
    start, end = polygon, np.roll(polygon, -1, axis=0)
    y = np.arange(height)[:, None]
    rows, edges = np.nonzero((start[:, 1] <= y) != (end[:, 1] <= y))
    run, rise = (end - start)[edges].T
    x = start[edges, 0] + (rows - start[edges, 1]) * run / rise
    turns = np.zeros((height, width + 1), np.int32)
    np.add.at(turns, (rows, np.clip(np.ceil(x), 0, width).astype(int)), np.where(rise > 0, 1, -1))
    winding = turns.cumsum(axis=1)[:, :-1]
    return (winding & 1 if even_odd else winding).astype(bool)
