"""Closed splines drawn on a slice, and the pixels that they enclose. Points are (x, y)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from interslice.grid import Doubles
from interslice.masks import Bools, SliceMask

Point = tuple[float, float]

SAMPLES_PER_SPAN = 12


@dataclass(frozen=True)
class Curve:
    """A closed spline through `points`. A hole removes what earlier curves enclose."""

    points: tuple[Point, ...]
    hole: bool = False

    @cached_property
    def outline(self) -> Doubles:
        """The spline as a polygon, with `SAMPLES_PER_SPAN` corners from each point on."""
        return _spline(np.array(self.points, float)).reshape(-1, 2)

    @staticmethod
    def fit(polygon: Doubles, tolerance: float, hole: bool = False) -> "Curve":
        """A spline of few points that follows a closed polygon to about `tolerance`."""
        # Smoothing keeps the points off the peaks of a hand's tremor and of pixel steps.
        trace = ndimage.gaussian_filter1d(_evenly(polygon, tolerance), 1.5, axis=0, mode="wrap")
        chosen = np.arange(4) * len(trace) // 4
        while True:
            fitted = _evenly(_spline(trace[chosen]).reshape(-1, 2), tolerance / 2)
            errors = np.asarray(KDTree(fitted).query(trace)[0])
            errors[chosen] = 0
            spans = zip(chosen, np.split(errors, chosen[1:]), strict=True)
            worst = [start + span.argmax() for start, span in spans if span.max() > tolerance]
            if not worst:
                return Curve(tuple((x, y) for x, y in trace[chosen].tolist()), hole)
            chosen = np.union1d(chosen, worst)


def rasterise(curves: Sequence[Curve], shape: tuple[int, int]) -> SliceMask:
    """The pixels of a slice whose centres the curves enclose, applied in order."""
    pixels = np.zeros(shape, bool)
    for curve in curves:
        low = np.clip(np.floor(curve.outline.min(axis=0)), 0, shape[::-1]).astype(int)
        high = np.clip(np.ceil(curve.outline.max(axis=0)) + 1, 0, shape[::-1]).astype(int)
        inside = _enclosed(curve.outline - low, *(high - low))
        pixels[low[1] : high[1], low[0] : high[0]][inside] = not curve.hole
    return SliceMask.of(pixels)


def signed_area(polygon: Doubles) -> float:
    x, y = polygon.T
    return float((x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2)


def _enclosed(polygon: Doubles, width: int, height: int) -> Bools:
    """By winding number, so that a stroke which overshoots its own start leaves no hole."""
    start, end = polygon, np.roll(polygon, -1, axis=0)
    y = np.arange(height)[:, None]
    rows, edges = np.nonzero((start[:, 1] <= y) != (end[:, 1] <= y))
    run, rise = (end - start)[edges].T
    x = start[edges, 0] + (rows - start[edges, 1]) * run / rise
    turns = np.zeros((height, width + 1), np.int32)
    np.add.at(turns, (rows, np.clip(np.ceil(x), 0, width).astype(int)), np.where(rise > 0, 1, -1))
    return turns.cumsum(axis=1)[:, :-1].astype(bool)


def _spline(points: Doubles) -> Doubles:
    """Centripetal Catmull-Rom: moving a point bends only its neighbourhood, and never loops."""
    chords = np.roll(points, -1, axis=0) - points
    spans = np.maximum(np.linalg.norm(chords, axis=1, keepdims=True), 1e-9) ** 0.5
    slopes, before = chords / spans, np.roll(spans, 1, axis=0)
    tangents = (np.roll(slopes, 1, axis=0) * spans + slopes * before) / (before + spans)
    t = np.arange(SAMPLES_PER_SPAN)[:, None] / SAMPLES_PER_SPAN
    samples: Doubles = (
        points[:, None]
        + t**2 * (3 - 2 * t) * chords[:, None]
        + t * (1 - t) ** 2 * (tangents * spans)[:, None]
        - t**2 * (1 - t) * (np.roll(tangents, -1, axis=0) * spans)[:, None]
    )
    return samples


def _evenly(polygon: Doubles, step: float) -> Doubles:
    closed = np.vstack([polygon, polygon[:1]])
    along = np.concatenate([[0], np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()])
    wanted = np.linspace(0, along[-1], max(int(along[-1] / step), 8), endpoint=False)
    return np.column_stack([np.interp(wanted, along, coordinate) for coordinate in closed.T])
