"""Redraws the part of a curve that a stroke runs over.

The two places where the stroke meets the curve are its joints. A position on a curve is counted in
control points, so 2.5 is half way from the third point to the fourth.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from interslice._typing import BoolArray, Float64Array, Point
from interslice.curves.polyline import (
    SAMPLES_PER_SPAN,
    arc_lengths,
    resample_by_arclength,
    signed_area,
)
from interslice.curves.rasterise import polygon_roi
from interslice.curves.spline import Curve

_MAX_LOOP_GAP = 0.15  # Between the ends of a closed stroke, as a fraction of its length.
_MIN_SPLICED_FRACTION = 0.4  # Of a stroke, the least that must lie between its joints.
_JOINT_CLEARANCE = 0.3  # In radii. Old points that are nearer to a joint would kink the spline.


def is_closed_stroke(stroke: Float64Array, shown: BoolArray) -> bool:
    """Return whether a stroke is a whole curve, and not a correction of one.

    It is if its ends nearly meet. They may be further apart if it goes around most of `shown`.
    """
    gap = np.linalg.norm(stroke[-1] - stroke[0]) / max(arc_lengths(stroke)[-1], 1e-9)
    roi, inside = polygon_roi(stroke, shown)
    is_around = 2 * np.count_nonzero(roi[inside]) > np.count_nonzero(shown)
    return bool(gap <= _MAX_LOOP_GAP * (2 if is_around else 1))


def splice_stroke(
    curves: Sequence[Curve], stroke: Float64Array, radius: Point, tolerance: float
) -> tuple[Curve, ...] | None:
    """Return the curves with the stroke spliced into the one that it meets most closely.

    Return None unless the stroke comes within `radius` of one curve near both its ends. The radius
    is in pixels along x and y, and `tolerance` is that of `Curve.fit`.
    """
    stroke = resample_by_arclength(stroke, tolerance)
    candidates = []
    for number, curve in enumerate(curves):
        dense = resample_by_arclength(curve.outline, tolerance, curve.closed)
        distances, nearest = map(np.asarray, KDTree(dense / radius).query(stroke / radius))
        if joints := _find_joints(distances, trim_overshoot=curve.closed):
            along = arc_lengths(curve.outline, curve.closed)
            lengths = np.linspace(0, along[-1], len(dense), endpoint=not curve.closed)
            positions = np.interp(lengths[nearest], along, np.arange(len(along)) / SAMPLES_PER_SPAN)
            miss, part = distances[list(joints)].sum(), stroke[joints[0] : joints[1] + 1]
            candidates.append((miss, number, part, positions[list(joints)]))
    if not candidates:
        return None
    _, number, part, (start, end) = min(candidates, key=lambda candidate: candidate[:2])
    if start > end:
        part, start, end = part[::-1], end, start
    new_points = list(Curve.fit(part, tolerance, closed=False).points)
    spliced = _replace_arc(curves[number], new_points, start, end, radius)
    return (*curves[:number], spliced, *curves[number + 1 :])


def _find_joints(distances: Float64Array, trim_overshoot: bool) -> tuple[int, int] | None:
    """Return the first and the last point at which a stroke meets a curve, if it does so twice.

    `distances` are from each point of the stroke to the curve, in radii. With `trim_overshoot` the
    joints are where it comes closest, and otherwise they must be its ends.
    """
    is_joint = distances < 1
    if trim_overshoot:
        padded = np.pad(distances, 1, constant_values=np.inf)
        is_joint &= (distances <= padded[:-2]) & (distances <= padded[2:])
    joints = np.flatnonzero(is_joint)
    min_fraction = _MIN_SPLICED_FRACTION if trim_overshoot else 1
    if len(joints) < 2 or joints[-1] - joints[0] < min_fraction * (len(distances) - 1):
        return None
    return int(joints[0]), int(joints[-1])


def _replace_arc(
    curve: Curve, new_points: list[Point], start: float, end: float, radius: Point
) -> Curve:
    """Put `new_points` between the position `start` on the curve and the later position `end`."""
    joints = np.array([new_points[0], new_points[-1]])
    kept = [
        (position, point)
        for position, point in enumerate(curve.points)
        if np.linalg.norm((joints - point) / radius, axis=1).min() > _JOINT_CLEARANCE
    ]
    before = [point for position, point in kept if position < start]
    after = [point for position, point in kept if position > end]
    options = [before + new_points + after]
    if curve.closed:
        between = [point for position, point in kept if start < position < end]
        options.append(between + new_points[::-1])
        # Of the two arcs, the one that changes the area less is replaced.
        area = signed_area(curve.outline)
        options.sort(key=lambda points: abs(signed_area(Curve(tuple(points)).outline) - area))
    return replace(curve, points=tuple(options[0]))
