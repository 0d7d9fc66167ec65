"""Splines drawn on a slice, and the pixels that they mark. Points are (x, y)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from interslice.grid import Doubles
from interslice.masks import Bools, SliceMask
from interslice.polylines import evenly, spline

Point = tuple[float, float]

_TREMOR = 1.5  # In steps of the tolerance.


class Kind(StrEnum):
    """What curves become when they are joined across slices."""

    REGION = "region"
    SHEET = "sheet"
    TRACK = "track"

    @property
    def drawn_as(self) -> str:
        names = {Kind.REGION: "a closed curve", Kind.SHEET: "an open curve", Kind.TRACK: "a point"}
        return names[self]


@dataclass(frozen=True)
class Curve:
    """A spline through `points`, or one point. A hole removes what earlier curves enclose."""

    points: tuple[Point, ...]
    hole: bool = False
    closed: bool = True

    @property
    def kind(self) -> Kind:
        if self.closed:
            return Kind.REGION
        return Kind.SHEET if len(self.points) > 1 else Kind.TRACK

    @cached_property
    def outline(self) -> Doubles:
        return spline(np.array(self.points, float), self.closed)

    @staticmethod
    def fit(line: Doubles, tolerance: float, hole: bool = False, closed: bool = True) -> "Curve":
        """A spline of few points that follows a line to about `tolerance`."""
        # Smoothing keeps the points off the peaks of a hand's tremor and of pixel steps.
        trace = evenly(line, tolerance, closed)
        trace = ndimage.gaussian_filter1d(trace, _TREMOR, 0, mode="wrap" if closed else "nearest")
        if closed:
            chosen = np.arange(4) * len(trace) // 4
        else:
            trace[[0, -1]] = line[[0, -1]]
            chosen = np.unique([0, len(trace) - 1])
        while True:
            fitted = evenly(spline(trace[chosen], closed), tolerance / 2, closed)
            errors = np.asarray(KDTree(fitted).query(trace)[0])
            errors[chosen] = 0
            spans = zip(chosen, np.split(errors, chosen[1:]), strict=True)
            worst = [start + span.argmax() for start, span in spans if span.max() > tolerance]
            if not worst:
                return Curve(tuple((x, y) for x, y in trace[chosen].tolist()), hole, closed)
            chosen = np.union1d(chosen, worst)


def fit_outlines(outlines: Iterable[Doubles], tolerance: float) -> tuple[Curve, ...]:
    """Curves for polygons whose holes have negative area. Each follows those around it."""
    return tuple(
        Curve.fit(line, tolerance, signed_area(line) < 0) for line in outer_first(outlines)
    )


def outer_first(polygons: Iterable[Doubles]) -> list[Doubles]:
    return sorted(polygons, key=lambda line: -abs(signed_area(line)))


def rasterise(curves: Sequence[Curve], shape: tuple[int, int]) -> SliceMask:
    """The pixels whose centres closed curves enclose, in order, and those on open curves."""
    pixels = np.zeros(shape, bool)
    for curve in curves:
        if not curve.closed:
            mark_nearest(pixels, evenly(curve.outline, 0.5))
            continue
        around, inside = under(curve.outline, pixels)
        around[inside] = not curve.hole
    return SliceMask.of(pixels)


def under(polygon: Doubles, pixels: Bools, even_odd: bool = False) -> tuple[Bools, Bools]:
    """A view of the pixels around a polygon, and which of those it encloses."""
    low = np.clip(np.floor(polygon.min(axis=0)), 0, pixels.shape[::-1]).astype(int)
    high = np.clip(np.ceil(polygon.max(axis=0)) + 1, 0, pixels.shape[::-1]).astype(int)
    around = pixels[low[1] : high[1], low[0] : high[0]]
    return around, enclosed(polygon - low, around.shape[1], around.shape[0], even_odd)


def mark_nearest(pixels: Bools, points: Doubles) -> None:
    """Set the pixel that holds each point, if there is one."""
    nearest = np.floor(points + 0.5).astype(int)
    x, y = nearest[((nearest >= 0) & (nearest < pixels.shape[::-1])).all(axis=1)].T
    pixels[y, x] = True


def signed_area(polygon: Doubles) -> float:
    x, y = polygon.T
    return float((x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2)


def enclosed(polygon: Doubles, width: int, height: int, even_odd: bool = False) -> Bools:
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
