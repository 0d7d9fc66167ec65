"""Redraws the part of a curve that a stroke runs over."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from interslice._typing import BoolArray, Float64Array, Point
from interslice.curves.polyline import SAMPLES_PER_SPAN, arc_lengths, resample_by_arclength
from interslice.curves.rasterise import polygon_roi
from interslice.curves.spline import Curve, signed_area

_LOOP_GAP = 0.15  # Between the ends of a stroke, as a share of its length.
_LEAST_SHARE = 0.4  # Of a stroke, between the two places where it meets the curve.
_CLEARANCE = 0.3  # Of the reach. Old points nearer to a joint would kink the spline.


def is_closed_stroke(stroke: Float64Array, shown: BoolArray) -> bool:
    """Whether a stroke is a curve of its own: it closes, or nearly so around what is `shown`."""
    gap = np.linalg.norm(stroke[-1] - stroke[0]) / max(arc_lengths(stroke)[-1], 1e-9)
    around, inside = polygon_roi(stroke, shown)
    is_around = 2 * np.count_nonzero(around[inside]) > np.count_nonzero(shown)
    return bool(gap <= _LOOP_GAP * (2 if is_around else 1))


def splice_stroke(
    curves: Sequence[Curve], stroke: Float64Array, reach: Point, tolerance: float
) -> tuple[Curve, ...] | None:
    """None unless the stroke meets one curve near both its ends, within `reach` along x and y."""
    stroke = resample_by_arclength(stroke, tolerance)
    options = []
    for n, curve in enumerate(curves):
        # Distances are in reaches. A place on the curve is counted in its points.
        along = arc_lengths(curve.outline, curve.closed)
        dense = resample_by_arclength(curve.outline, tolerance, curve.closed)
        distances, nearest = KDTree(dense / reach).query(stroke / reach)
        if joints := _joints(np.asarray(distances), curve.closed):
            lengths = np.linspace(0, along[-1], len(dense), endpoint=not curve.closed)
            places = np.interp(lengths[nearest], along, np.arange(len(along)) / SAMPLES_PER_SPAN)
            miss = np.asarray(distances)[list(joints)].sum()
            options.append((miss, n, stroke[joints[0] : joints[1] + 1], places[list(joints)]))
    if not options:
        return None
    _, n, part, (start, end) = min(options, key=lambda each: each[:2])
    if start > end:
        part, start, end = part[::-1], end, start
    new = list(Curve.fit(part, tolerance, closed=False).points)
    return (*curves[:n], _joined(curves[n], new, start, end, reach), *curves[n + 1 :])


def _joints(distances: Float64Array, trims: bool) -> tuple[int, int] | None:
    """Where the stroke first and last comes nearest. What it `trims` is the hand's overshoot."""
    padded = np.pad(distances, 1, constant_values=np.inf)
    is_dip = (distances <= padded[:-2]) & (distances <= padded[2:])
    near = np.flatnonzero((distances < 1) & (is_dip | (not trims)))
    share = _LEAST_SHARE if trims else 1
    if len(near) < 2 or near[-1] - near[0] < share * (len(distances) - 1):
        return None
    return int(near[0]), int(near[-1])


def _joined(curve: Curve, new: list[Point], start: float, end: float, reach: Point) -> Curve:
    """`new` runs from the place `start` on the curve to the later `end`."""
    joints = np.array([new[0], new[-1]])
    clear = [
        (n, point)
        for n, point in enumerate(curve.points)
        if np.linalg.norm((joints - point) / reach, axis=1).min() > _CLEARANCE
    ]
    before, after = [p for n, p in clear if n < start], [p for n, p in clear if n > end]
    ways = [before + new + after]
    if curve.closed:
        ways.append([point for n, point in clear if start < n < end] + new[::-1])
        # Of the two arcs, the one that changes the area less is replaced.
        area = signed_area(curve.outline)
        ways.sort(key=lambda way: abs(signed_area(Curve(tuple(way)).outline) - area))
    return replace(curve, points=tuple(ways[0]))
