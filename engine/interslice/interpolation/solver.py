"""Scores a gap of a region from all the marks that bear on it, before any outline is cut.

The parallel keys give the first scores. Keys in other views correct those, then clicks, and then
approved slices. docs/methods.md describes each step.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import ndimage

from interslice._typing import Float32Array
from interslice.image.box import Box
from interslice.interpolation.block import Block, choose_stride
from interslice.interpolation.clicks import apply_clicks, place_clicks
from interslice.interpolation.constraints import bend_scores
from interslice.interpolation.crossing import (
    cross_scores,
    place_crossing_keys,
    project_crossing_keys,
)
from interslice.interpolation.extension import gather_evidence, score_extension
from interslice.interpolation.parameters import FillParameters, GridParameters
from interslice.interpolation.regions import score_regions
from interslice.interpolation.registration import Registration
from interslice.interpolation.results import ScoredSlices, Scores, enlarge_scores
from interslice.interpolation.workspace import Workspace
from interslice.masks.slice_mask import SliceMask
from interslice.model.clicks import rasterise_clicks
from interslice.model.gaps import FillSteps, OpenGap, RegionGap
from interslice_kernels.runtime import DeviceStack

_WIDTHS = "min_margin", "growth", "max_size"  # These grow when a grid proves too narrow.
_Index = tuple[Any, ...]
_Scored = Iterator[ScoredSlices | None]


def solve_gap(
    registration: Registration,
    gap: RegionGap,
    parameters: FillParameters,
    first_fill: FillSteps | None = None,
) -> _Scored:
    """Yield the scores of all a gap's slices, and None wherever the work can be paused.

    Between two keys the marks correct the method `regions`, or else the `first_fill` of another.
    """
    if isinstance(gap, OpenGap):
        return _solve_open(registration, gap, parameters)
    return _solve_closed(registration, gap, parameters, first_fill)


def _solve_closed(
    registration: Registration,
    gap: RegionGap,
    parameters: FillParameters,
    first_fill: FillSteps | None,
) -> _Scored:
    space = _make_workspace(registration, gap, gap.keys, parameters.grid)
    if not (gap.crossing or gap.clicks or gap.approved):
        for part in score_regions(gap, space, parameters):
            yield from enlarge_scores(part, parameters) if part else [None]
        return
    scores = yield from _score_between_keys(gap, space, parameters, first_fill)
    if gap.clicks or project_crossing_keys(gap):
        stride = choose_stride(space, len(scores), parameters)
        block = Block(gap, space, range(gap.first, gap.last + 1, stride), parameters)
        first = space.runtime.upload(scores[::stride])
        marked, _ = yield from _apply_marks(gap, block, first, parameters)
        scores += _restore_slices(marked - scores[::stride], stride, len(scores))
    yield from _finish(gap, space, scores[1:-1], gap.first + 1, parameters)


def _score_between_keys(
    gap: RegionGap, space: Workspace, parameters: FillParameters, first_fill: FillSteps | None
) -> Generator[None, None, Float32Array]:
    """Return the first scores of a closed gap's slices, with its keys at either end."""
    limit = parameters.marks.block.max_score
    scores = np.empty((gap.length + 1, *space.lattice.shape), np.float32)
    scores[[0, -1]] = np.clip(limit * np.array(list(space.distances.values())), -limit, limit)
    if first_fill:
        for filled in first_fill:
            if filled and filled.mask:
                distances = space.measure_distances(filled.mask)
                scores[filled.plane.slice - gap.first] = np.clip(distances, -limit, limit)
            yield None
        return scores
    for part in score_regions(gap, space, parameters):
        if part:
            start = part.first + part.part.start - gap.first
            scores[start : start + len(part.part)] = space.runtime.download(part.stack, part.part)
        yield None
    return scores


def _solve_open(registration: Registration, gap: OpenGap, parameters: FillParameters) -> _Scored:
    """Score ever more slices, on an ever wider grid, until the structure ends within them."""
    own, key, step = parameters.marks.reach, gap.key.slice, gap.direction
    keys, bound = {key: gap.keys[key]}, key + step * gap.length
    sizes = {name: getattr(own, name) for name in ("max_structure_size", *_WIDTHS)}
    grid = replace(parameters.grid, drift=0, **sizes)
    space, widenings = _make_workspace(registration, gap, keys, grid), own.widenings
    radius = math.sqrt(keys[key].area / math.prod(space.lattice.step) / math.pi)
    extension = parameters.marks.extension
    is_round = 0.5 - space.distances[key].min() >= extension.tube_roundness * radius
    radii = extension.tube_to if is_round else own.first_radii
    count = max(math.ceil(radii * radius / space.slice_step) + 1, own.first_slices)
    has_blank = 0 <= bound < space.slice_count
    while count < min(_measure_reach(gap) * own.beyond_marks, gap.length):
        count *= own.lengthening
    while True:
        count = min(count, gap.length)
        stride = choose_stride(space, count, parameters)
        # A blank slice that it reaches is part of the block, since it shows what is outside.
        last = bound if count == gap.length and has_blank else key + step * (count - 1)
        block = Block(gap, space, range(key, last + step, step * stride), parameters)
        end = max(math.floor(block.locate(bound)), 1) if has_blank else math.inf
        first = score_extension(gather_evidence(block, end, gap.is_sampled, parameters), parameters)
        yield None
        scores, seeds = yield from _apply_marks(gap, block, first, parameters)
        extent = _keep_connected(scores, seeds)
        if widenings and _touches_side(extent, space):
            widenings -= 1
            wider = {name: 2 * getattr(grid, name) for name in _WIDTHS}
            grid = replace(grid, **wider)
            space = _make_workspace(registration, gap, keys, grid)
        elif extent.stop[0] == len(scores) and count < gap.length:
            count *= own.lengthening
        else:
            break
    # One empty slice is kept, toward which the last outline shrinks where slices were skipped.
    count = min(extent.stop[0] * stride + 1, count)
    scores = _restore_slices(scores[: extent.stop[0] + 1], stride, count)[1:] * own.certainty
    if len(scores):
        yield from _finish(
            gap, space, scores[::step], min(key + step, key + step * len(scores)), parameters
        )
    if empty := gap.length - count:
        outside, doubts = np.ones((empty, 1, 1), np.float32), np.zeros(empty, np.float32)
        yield ScoredSlices(
            min(key + step * count, bound - step), Box.whole((1, 1)), outside, doubts
        )


def _make_workspace(
    registration: Registration, gap: RegionGap, keys: dict[int, SliceMask], grid: GridParameters
) -> Workspace:
    """Make a working grid that also covers the gap's other marks.

    Clicks move it only if they lie beyond it, since that changes every outline a little.
    """
    cover = list(project_crossing_keys(gap).values())
    space = Workspace(registration, gap.axis, keys, gap.length, grid, cover)
    clicked = rasterise_clicks(gap.clicks, gap.axis, is_inside=True).values()
    if all(
        mask.box.relative_to(space.box).grow(0, space.box.shape).shape == mask.box.shape
        for mask in clicked
    ):
        return space
    return Workspace(registration, gap.axis, keys, gap.length, grid, [*cover, *clicked])


def _measure_reach(gap: OpenGap) -> int:
    """Return how many slices from its key the gap's furthest mark of the inside lies."""
    numbers = [
        n for click in gap.clicks if click.is_inside for n in click.voxels[:, gap.axis.number]
    ]
    for plane, mask in gap.crossing:
        if mask.area:
            side = mask.box[1 - plane.axis.in_plane.index(gap.axis)]
            numbers += [side.start, side.stop - 1]
    return max(((n - gap.key.slice) * gap.direction for n in numbers), default=0)


def _apply_marks(
    gap: RegionGap, block: Block, scores: DeviceStack, parameters: FillParameters
) -> Generator[None, None, tuple[Float32Array, list[_Index]]]:
    """Return the scores after crossing keys and clicks, and the indices that those put inside."""
    seeds: list[_Index] = []
    if keys := place_crossing_keys(gap, block):
        scores = yield from cross_scores(gap, block, scores, keys, parameters)
        for key in keys:
            index: list[Any] = list(np.nonzero(key.distances < 0))
            index.insert(key.dimension, key.row)
            seeds.append(tuple(index))
    clicks = place_clicks(gap, block, parameters.marks.clicks)
    yield from apply_clicks(gap, block, scores, clicks, parameters.marks.clicks)
    seeds += [click.voxel for click in clicks if click.side < 0]
    result = block.runtime.download(scores)
    if isinstance(gap, OpenGap):
        result[0] = block.key - max(block.key.min() + 0.5, 0)
    return result, seeds


def _keep_connected(scores: Float32Array, seeds: list[_Index]) -> Box:
    """Turn outside, in place, each part that touches neither slice 0 nor a seed.

    It returns the box around what is left.
    """
    inside = scores < 0
    box = Box.around(inside)
    assert box
    parts = np.zeros(scores.shape, np.int32)
    parts[box], count = ndimage.label(inside[box])
    if count == 1:
        return box
    is_dropped = np.ones(count + 1, bool)
    for index in [(0,), *seeds]:
        is_dropped[parts[index]] = False
    is_dropped[0] = False
    dropped = is_dropped[parts[box]]
    scores[box][dropped] *= -1
    inside[box] &= ~dropped
    return Box.around(inside) or box


def _touches_side(extent: Box, space: Workspace) -> bool:
    """Return whether a structure reaches a side of the working grid that is not the scan's."""
    return any(
        (own.start == 0 and side.start > 0) or (own.stop == count and side.stop < whole)
        for own, count, side, whole in zip(
            extent[1:], space.lattice.shape, space.box, space.slice_shape, strict=True
        )
    )


def _restore_slices(scores: Float32Array, stride: int, count: int) -> Float32Array:
    """Return `count` slices, of which `scores` has one in every `stride`."""
    if stride == 1:
        return scores[:count]
    before, skipped = np.divmod(np.arange(count), stride)
    first, second = (scores.take(before + n, axis=0, mode="clip") for n in (0, 1))
    return np.array(first + (second - first) * (skipped / stride)[:, None, None], np.float32)


def _finish(
    gap: RegionGap, space: Workspace, scores: Float32Array, first: int, parameters: FillParameters
) -> _Scored:
    """Lead the slices from `first` on toward the approved ones among them, and enlarge them."""
    own = parameters.marks.bend
    for plane, mask in gap.approved:
        if plane.axis is gap.axis and 0 <= (at := plane.slice - first) < len(scores):
            distances = space.measure_distances(mask)
            # Within a pixel of the outline, the working grid cannot tell whether anything moved.
            wanted = np.where(np.abs(distances) > 1, distances, scores[at]) < 0
            bend_scores(scores.swapaxes(0, 1), at, wanted, 1 / space.slice_step, own)
    capacity = space.runtime.count_planes_per_buffer(*space.lattice.shape)
    for start in range(0, len(scores), capacity):
        stack = space.runtime.upload(scores[start : start + capacity])
        yield from enlarge_scores(
            Scores(space, stack, first + start, range(stack.depth)), parameters
        )
