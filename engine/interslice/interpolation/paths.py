"""Joins two keys by the most probable paths between them. docs/methods.md gives the steps."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from interslice._typing import Float32Array, Float64Array
from interslice.curves.contours import mask_outlines
from interslice.curves.polyline import match_dtw, orient_like, resample_by_arclength
from interslice.curves.rasterise import fill_polygon
from interslice.curves.spline import Kind, signed_area
from interslice.interpolation import tracing
from interslice.interpolation.parameters import get_transition
from interslice.interpolation.registration import Registration
from interslice.interpolation.results import doubt_of_guesses, region_slice
from interslice.interpolation.workspace import Workspace
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import Method
from interslice.model.gaps import FilledSlice, FillSteps, Gap, LineGap, RegionGap
from interslice_kernels.filters import signed_distances

_LINE_GRID_PIXELS = 256
_SHOWN_PATHS = 40
_DENSE = 0.25  # Pixels between the points that stand for a whole line.
_KNEE = 0.3
_OFF_SCAN = 0.25  # Pixels past the last centre.

_Lines = list[Float64Array]


@dataclass
class _Traced:
    """Lines on the workspace's lattice, indexed by the steps from the gap's first key."""

    backward: list[_Lines]
    forward: list[_Lines]
    doubts: list[float]
    paths: Float64Array


def fill_region_by_paths(registration: Registration, gap: RegionGap) -> FillSteps:
    space = Workspace(registration, gap.axis, gap.keys, gap.length)
    start, end = (
        [space.lattice.from_slice(line) for line in mask_outlines(key)] for key in gap.keys.values()
    )
    traced = yield from _trace(space, gap, start, end, Kind.REGION)
    for step, plane in enumerate(gap.planes, 1):
        t = step / gap.length
        forward = _distance(traced.forward[step], start, space)
        backward = _distance(traced.backward[step], end, space)
        score = (1 - t) * forward + t * backward
        filled = region_slice(gap, plane, space, score)
        yield replace(filled, doubt=traced.doubts[step], paths=traced.paths)


def fill_line_by_paths(registration: Registration, gap: LineGap, subgrid: bool = True) -> FillSteps:
    space = Workspace(registration, gap.axis, gap.keys, gap.length, _LINE_GRID_PIXELS)
    start, end = (space.lattice.from_slice(curve.outline) for curve in gap.curves)
    traced = yield from _trace(space, gap, [start], [end], gap.curves[0].kind, subgrid)
    for step, plane in enumerate(gap.planes, 1):
        t, (forward,), (backward,) = step / gap.length, traced.forward[step], traced.backward[step]
        if len(start) == 1:
            # Where the search is too narrow to reach the start, every step shares what is left.
            line = backward + (1 - t) * (start - traced.backward[0][0])
        else:
            forward, backward = match_dtw(orient_like(forward, backward), backward)
            line = resample_by_arclength((1 - t) * forward + t * backward, 1)
        line = space.lattice.to_slice(line)
        yield FilledSlice(gap, plane, traced.doubts[step], line=line, paths=traced.paths)


def _trace(
    space: Workspace, gap: Gap, start: _Lines, end: _Lines, kind: Kind, subgrid: bool = True
) -> Generator[None, None, _Traced]:
    route, transition = range(gap.first, gap.last + 1), get_transition(gap.settings, Method.PATHS)
    closed, steps = kind is Kind.REGION, []
    for step in tracing.stream_paths(
        space, route, _dense(start, closed), kind, transition, subgrid
    ):
        steps.append(step)
        yield None

    backward, forward = (
        [[resample_by_arclength(line, 1, closed) for line in key]] for key in (end, start)
    )
    from_end, from_start = [np.vstack(backward[0])], np.vstack(forward[0])
    paths = [from_end[0][:: max(len(from_end[0]) // _SHOWN_PATHS, 1)]]
    for n in reversed(range(gap.length)):
        back = partial(tracing.backtrack, steps[n].arrivals)
        backward.insert(0, _moved(backward[0], back, closed, space))
        paths.insert(0, back(paths[0]))
        from_end.insert(0, tracing.carry(from_end[0], steps[n].back))
        yield None

    doubts = [0.0]
    for n in range(1, gap.length):
        flow, toward = steps[n - 1].forth, KDTree(_dense(backward[n], closed))
        follow = partial(
            tracing.successors,
            flow=flow,
            origins=steps[n - 1].origins,
            toward=toward,
            radius=transition.radius,
        )
        forward.append(_moved(forward[-1], follow, closed, space))
        from_start = tracing.carry(from_start, flow)
        doubts.append(doubt_of_guesses(from_start, from_end[n], n / gap.length))
        yield None
    lifted = [
        SliceIndex(gap.axis, n).to_voxel_points(space.lattice.to_slice(points))
        for n, points in zip(route, paths, strict=True)
    ]
    return _Traced(backward, forward, doubts, np.stack(lifted, axis=1))


def _moved(
    lines: _Lines, move: Callable[[Float64Array], Float64Array], closed: bool, space: Workspace
) -> _Lines:
    points = np.vstack(lines)
    # Where the scan cuts a region off, its outline is no edge to follow, and stays outside.
    is_cut_off = (points < -_OFF_SCAN) | (points > np.add(space.lattice.shape[::-1], _OFF_SCAN - 1))
    moved = np.split(
        np.where(is_cut_off & closed, points, move(points)),
        np.cumsum([len(line) for line in lines])[:-1],
    )
    return [tracing.regularised(*each, closed) for each in zip(lines, moved, strict=True)]


def _dense(lines: _Lines, closed: bool) -> Float64Array:
    return np.vstack([resample_by_arclength(line, _DENSE, closed) for line in lines])


def _distance(loops: _Lines, originals: _Lines, space: Workspace) -> Float32Array:
    """A signed distance to loops, each of which is a hole if the key's own outline was."""
    height, width = space.lattice.shape
    depth = np.zeros((height, width), np.int32)
    for loop, original in zip(loops, originals, strict=True):
        depth += fill_polygon(loop, width, height) * (1 if signed_area(original) > 0 else -1)
    distance = np.abs(space.runtime.download(signed_distances(space.runtime, depth[None] > 0))[0])
    # Near the loops, their own points give the distance to a fraction of a pixel.
    near = distance < 2 if depth.max() > 0 else np.ones(depth.shape, bool)
    exact = KDTree(_dense(loops, True)).query(np.argwhere(near)[:, ::-1])[0]
    distance[near] = exact if depth.max() <= 0 else np.minimum(exact, distance[near] + 0.5)
    return np.array(np.arcsinh(np.where(depth > 0, -distance, distance) / _KNEE))
