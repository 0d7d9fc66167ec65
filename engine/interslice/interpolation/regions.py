"""Fills the slices between closed outlines by the image. docs/methods.md gives the score."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interslice._typing import Float32Array, Float64Array
from interslice.interpolation.area_prior import law_areas, linear_areas, ranks, shares, swelling
from interslice.interpolation.registration import Registration
from interslice.interpolation.results import region_slices
from interslice.interpolation.sweeps import Slab, streamed
from interslice.interpolation.workspace import Workspace
from interslice.model.gaps import FillSteps, RegionGap
from interslice_kernels.appearance import AppearanceModel, Cuts, outline_slopes, relaxed
from interslice_kernels.filters import Blur, dilate_in_plane
from interslice_kernels.runtime import DeviceStack
from interslice_kernels.scores import Weights, ranked, weigh

_COST_WEIGHT = 5
_SMOOTHED_SHARE = 0.3
_HOPEFUL_SHARE = 0.2
_CARRIED_WEIGHT = 1.0
_SHAPE_WEIGHT = 2.0
_SHAPE_IF_VISIBLE = -1.3
_SHAPE_IF_MISLED = 4.5
_APPEARANCE_WEIGHT = 1.1
_APPEARANCE_IF_MATCHED = -0.65
_RELAXED_WEIGHT = 1.4
_DETAIL_WEIGHT = 0.3
_EXCESS_WEIGHT = 0.35
# Outward, per unit of log area.
_SWELLING_PUSH = 0.95
_LAW_PUSH = 1.0
_CARRIED_PUSH = 0.7
_MIDDLE_PUSH = 0.55

_SCORE_RANGE = 6
_MOST_EXCESS = 3
_BELIEF_PER_SCORE = 0.5
_SURROUND = 6
_NEAR_SURROUND = 5
_OUTLINE_BANDS = 0.6, 2, 7  # On an outline is up to the first, and near it between the others.
_MOST_VISIBLE = 1.5
_EDGE_CONTRAST = 0.08
_ANCHOR = 0.1
_ACROSS_SLICES = 4
_RELAXATIONS = 8
# Sigma and radius.
_COST_BLUR, _LOOKS_BLUR, _LOOKS_ACROSS = (1.5, 6), (1, 4), (0.7, 3)
_REACH = _RELAXATIONS + _LOOKS_ACROSS[1] + 1


class _Trust(NamedTuple):
    """Each match is the Dice of one key with the other, as carried or streamed to it."""

    carried_match: float
    cost_match: float
    carried_areas: Float64Array
    visibility: float


def fill_regions(registration: Registration, gap: RegionGap) -> FillSteps:
    space = Workspace(registration, gap.axis, gap.keys, gap.length)
    runtime, slabs = space.runtime, (yield from streamed(gap, space, _REACH))
    registration.tidy()
    trust, law = _trust(gap, space, slabs), law_areas(gap, space)
    areas = law * np.exp(swelling(gap, space, trust.carried_match))
    yield None
    estimates, rims = [], AppearanceModel(runtime)
    for slab, (scores, belief) in zip(
        slabs, _estimates(gap, space, slabs, trust, law, areas), strict=True
    ):
        near = dilate_in_plane(runtime, belief, _NEAR_SURROUND)
        above_zero = runtime.constants(np.full(3, -np.finfo(np.float32).tiny))
        rims.learn(slab.images, slab.own, Cuts(belief, near, above_zero, 0, -1.0))
        estimates.append((scores, belief))
    # Between keys of like size the area is best known, and much more than that is a leak.
    rein = _EXCESS_WEIGHT * min(gap.start.area, gap.end.area) / max(gap.start.area, gap.end.area)
    expected = _with_keys(ranks(areas, space))
    for (steps, own, images, _), (scores, belief) in zip(slabs, estimates, strict=True):
        # Add what the first estimate teaches: who its neighbours are, and how its own rim looks.
        pulls = _ANCHOR, _ACROSS_SLICES / max(space.slice_step, 0.5), _EDGE_CONTRAST
        terms = relaxed(runtime, belief, images, _RELAXATIONS, *pulls), rims.log_ratios(images)
        runtime.launch("refine", scores, belief, *terms, _RELAXED_WEIGHT, _DETAIL_WEIGHT)
        levels = ranked(runtime, scores, range(len(steps)), expected[steps.start : steps.stop])
        runtime.launch("rein_in", belief, scores, levels, rein, _MOST_EXCESS)
        between = range(max(own.start, 1), min(own.stop, len(steps) - 1))
        yield from region_slices(gap, space, belief, gap.first + steps.start, between)


def _trust(gap: RegionGap, space: Workspace, slabs: list[Slab]) -> _Trust:
    ends = {0: (slabs[0].images, 0), 1: (slabs[-1].images, slabs[-1].own[-1])}
    drawn = {n: ends[n] for n, key in enumerate((gap.start, gap.end)) if key.area}
    slopes = outline_slopes(space.runtime, space.keys, drawn, _OUTLINE_BANDS)
    tallies = np.vstack([joined.tallies[own.start : own.stop] for _, own, _, joined in slabs])
    first, last = tallies[0].tolist(), tallies[-1].tolist()
    # The sweep that starts on a key carries that key itself.
    by_flow = sum(both / max(up + down, 1) for up, down, both, *_ in (first, last))
    by_cost = last[4] / max(last[3] + last[1], 1) + first[6] / max(first[5] + first[0], 1)
    t = shares(gap)
    areas = 1 + (1 - t) * tallies[1:-1, 0] + t * tallies[1:-1, 1]
    return _Trust(by_flow, by_cost, areas, _visibility(slopes))


def _visibility(slopes: Float32Array) -> float:
    """The log of how much steeper the images are across their keys' outlines than nearby."""
    found = expected = 1e-3
    for on, on_count, off, off_count in slopes.tolist():
        found, expected = found + on, expected + off / max(off_count, 1) * on_count
    return min(max(math.log(found / expected), 0), _MOST_VISIBLE)


def _estimates(
    gap: RegionGap,
    space: Workspace,
    slabs: list[Slab],
    trust: _Trust,
    law: Float64Array,
    areas: Float64Array,
) -> Iterator[tuple[DeviceStack, DeviceStack]]:
    """Each slab's first scores, and the belief that follows from them."""
    runtime, t = space.runtime, shares(gap)
    pushes = _with_keys(
        _SWELLING_PUSH * np.log(areas / law)
        + _LAW_PUSH * np.log(law / linear_areas(gap, space))
        + _CARRIED_PUSH * np.clip(np.log(trust.carried_areas / law), -2, 2)
        + _MIDDLE_PUSH * 4 * t * (1 - t)
    )
    weights, scale = _weights(gap, trust)
    # Appearance is learnt from the keys, and from the carried shapes at their expected areas.
    wider = (np.sqrt(areas) + _SURROUND * math.sqrt(math.pi)) ** 2
    cuts = _with_keys(ranks(np.column_stack([areas, wider, law]), space))
    for row, distance in zip((0, -1), space.distances.values(), strict=True):
        cuts[row, :2] = np.count_nonzero(distance < 0), np.count_nonzero(distance < _SURROUND)
    looks, levels = AppearanceModel(runtime), []
    for steps, own, images, joined in slabs:
        planes = np.add.outer(range(len(steps)), (0, 0, len(steps)))
        levels.append(ranked(runtime, joined.shapes, planes, cuts[steps.start : steps.stop]))
        looks.learn(images, own, Cuts(joined.shapes, joined.shapes, levels[-1], 6, 1.0))
    for (steps, _, images, joined), cut in zip(slabs, levels, strict=True):
        blurred = Blur(runtime, *_COST_BLUR)(joined.agreed)
        ratios = Blur(runtime, *_LOOKS_BLUR)(looks.log_ratios(images))
        across, own_pushes = Blur(runtime, *_LOOKS_ACROSS), scale * pushes[steps.start : steps.stop]
        yield weigh(runtime, joined, blurred, ratios, across, cut, weights, own_pushes)


def _weights(gap: RegionGap, trust: _Trust) -> tuple[Weights, float]:
    """Also what they have been scaled by, so that scores compare between gaps."""
    misled = max(gap.start.dice(gap.end) - trust.cost_match, 0)
    shape = _SHAPE_WEIGHT * math.exp(
        _SHAPE_IF_VISIBLE * trust.visibility + _SHAPE_IF_MISLED * misled
    )
    carried = _CARRIED_WEIGHT * trust.carried_match
    looks = _APPEARANCE_WEIGHT + _APPEARANCE_IF_MATCHED * trust.carried_match
    # Each weight times the usual size of its term.
    scale = _SCORE_RANGE / (0.7 * _COST_WEIGHT + 2 * carried + 0.8 * shape + looks)
    verdicts = 1 - _SMOOTHED_SHARE - _HOPEFUL_SHARE, _SMOOTHED_SHARE, _HOPEFUL_SHARE
    terms = *(_COST_WEIGHT * each for each in verdicts), carried, shape, looks
    return Weights._make([*(scale * each for each in terms), _BELIEF_PER_SCORE]), scale


def _with_keys(rows: Float64Array) -> Float64Array:
    """With a row of zeros for each key."""
    padded = np.zeros((len(rows) + 2, *rows.shape[1:]))
    padded[1:-1] = rows
    return padded
