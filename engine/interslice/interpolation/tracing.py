"""The most probable paths from a start curve, and curves traced along them.

Points are (x, y) on a workspace's lattice. Step n leads from the route's slice n to slice n + 1.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from interslice._typing import Float32Array, Float64Array
from interslice.curves.polyline import arc_lengths, resample_by_arclength, resample_to_count, spline
from interslice.curves.spline import Kind
from interslice.interpolation.workspace import Workspace
from interslice_kernels.costs import Transition
from interslice_kernels.paths import PathStep

# The cost of starting a pixel off the key. A curve gives more easily, so its paths merge less.
_START_SLOPES = {Kind.REGION: 3, Kind.SHEET: 2, Kind.TRACK: 20}
_STRAY_PIXELS = 2.5
_STRAY_NEIGHBOURS = 7
_MERGED_PIXELS = 0.3
_SUCCESSOR_PIXELS = 1.0
_MOST_POINTS = 2000
# ln K is least where the image is steep, so it draws paths to edges. That suits an outline, but
# would pull a sheet to one face of its wall, and a track to the rim of its vessel.
_SPREADS = {Kind.REGION: 0, Kind.SHEET: 3.5, Kind.TRACK: math.inf}


class Step(NamedTuple):
    """The cost field after a step, where each pixel's best path came from, and the two flows."""

    arrivals: PathStep
    cost: Float32Array
    origins: Float32Array
    back: Float32Array
    forth: Float32Array


def stream_paths(
    space: Workspace,
    route: range,
    start: Float64Array,
    kind: Kind,
    transition: Transition,
    subgrid: bool = True,
) -> Iterator[Step]:
    pixels = np.indices(space.lattice.shape, np.float32)[::-1]
    away = KDTree(start).query(pixels.reshape(2, -1).T, eps=0.05)[0]
    cost = (_START_SLOPES[kind] * np.reshape(away, space.lattice.shape)).astype(np.float32)
    intensities = (space.runtime.download(space.intensities([n]))[0] for n in route)
    for (source, target), pair in zip(pairwise(route), pairwise(intensities), strict=True):
        images, flows = np.array(pair), space.flows_between(source, target)
        step = PathStep(space.runtime, transition, cost, images, flows, _SPREADS[kind], subgrid)
        cost, origins = step.arrive(pixels)
        cost -= cost.min()
        yield Step(step, cost, origins, *flows)


def backtrack(step: PathStep, points: Float64Array) -> Float64Array:
    """Where the best paths to `points` were one slice earlier."""
    return np.array(step.arrive(points.T[:, None].astype(np.float32))[1][:, 0].T, float)


def carry(points: Float64Array, flow: Float32Array) -> Float64Array:
    return points + _sampled(flow, points)


def successors(
    points: Float64Array, flow: Float32Array, origins: Float32Array, toward: KDTree, radius: int
) -> Float64Array:
    """Move each point on along one of the best paths through it: the one nearest `toward`.

    A point follows `flow` instead if that leads nearer, or if no best path passes through it.
    """
    carried, (height, width) = carry(points, flow), origins.shape[1:]
    offsets = np.indices((2 * radius + 1,) * 2).reshape(2, -1).T - radius
    pixels = np.clip(np.round(carried).astype(int)[:, None] + offsets, 0, (width - 1, height - 1))
    misses = points[:, None] - np.moveaxis(origins[:, pixels[..., 1], pixels[..., 0]], 0, -1)
    candidates = pixels + misses
    usable = np.linalg.norm(misses, axis=-1) < _SUCCESSOR_PIXELS
    distances = np.full(usable.shape, np.inf)
    distances[usable] = toward.query(candidates[usable])[0]
    best = candidates[np.arange(len(points)), distances.argmin(axis=1)]
    is_nearer = distances.min(axis=1) < toward.query(carried)[0]
    return np.where(is_nearer[:, None], best, carried)


def regularised(before: Float64Array, moved: Float64Array, closed: bool) -> Float64Array:
    """Drop the points that strayed or merged, and pass an even spline through the rest."""
    if len(moved) == 1:
        return moved
    shifts = moved - before
    usual = ndimage.median_filter(
        shifts, (_STRAY_NEIGHBOURS, 1), mode="wrap" if closed else "reflect"
    )
    strays = np.linalg.norm(shifts - usual, axis=1)
    kept = moved[strays <= max(_STRAY_PIXELS, strays.min())]
    _, distinct = np.unique(arc_lengths(kept) // _MERGED_PIXELS, return_index=True)
    # Two points even where all have merged, so that a curve stays a curve.
    line = resample_by_arclength(
        spline(kept[[*distinct[: max(len(distinct) - 1, 1)], -1]], closed), 1, closed
    )
    return line if len(line) <= _MOST_POINTS else resample_to_count(line, _MOST_POINTS, closed)


def _sampled(field: Float32Array, points: Float64Array) -> Float64Array:
    at = points.T[::-1]
    return np.column_stack([ndimage.map_coordinates(f, at, order=1, mode="nearest") for f in field])
