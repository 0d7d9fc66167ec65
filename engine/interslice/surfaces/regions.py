"""Fills the slices between closed outlines by the image. docs/method.md gives the score."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from interslice.grid import Doubles
from interslice.masks import Bools, dice
from interslice.surfaces import appearance
from interslice.surfaces.areas import law_areas, level, linear_areas, swelling
from interslice.surfaces.gaps import Filling, RegionGap
from interslice.surfaces.outcome import region_slice
from interslice.surfaces.registration import Registration
from interslice.surfaces.settings import Method
from interslice.surfaces.shape import blended
from interslice.surfaces.workspace import Workspace, evidence
from interslice_kernels.runtime import Floats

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
_CARRIED_KNEE = 0.3
_SURROUND = 6
_NEAR_SURROUND = 5


@dataclass
class _Streamed:
    """What the two keys' sweeps say of each slice between them. Negative is inside.

    `agreed` takes the cheaper path from either key, and `hopeful` the key that speaks more for
    the inside. Each match is the Dice of one key with the other, as streamed or carried to it.
    """

    agreed: Floats
    hopeful: Floats
    carried: Floats
    carried_areas: Doubles
    cost_match: float
    carried_match: float


def fill_regions(registration: Registration, gap: RegionGap) -> Filling:
    space = Workspace(registration, gap.axis, gap.keys, gap.length)
    images = np.empty((gap.length + 1, *space.lattice.shape), np.float32)
    for at in range(len(images)):
        images[at] = space.intensity(gap.first + at)
        yield None
    streamed = yield from _stream(gap, space, images)
    areas = law_areas(gap, space) * np.exp(swelling(gap, space, streamed.carried_match))
    scores = yield from _scores(gap, space, images, streamed, areas)
    yield from _refine(gap, space, images, scores)
    # Between keys of like size the area is best known, and much more than that is a leak.
    rein = _EXCESS_WEIGHT * min(gap.start.area, gap.end.area) / max(gap.start.area, gap.end.area)
    for plane, score, area in zip(gap.planes, scores, areas, strict=True):
        excess = min(max(-level(score, area), 0), _MOST_EXCESS)
        yield region_slice(gap, plane, space, score + np.float32(rein * excess))


def _stream(gap: RegionGap, space: Workspace, images: Floats) -> Generator[None, None, _Streamed]:
    shape = gap.length - 1, *space.lattice.shape
    costs = np.full((2, *shape), np.inf, np.float32)
    hopeful, carried = np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32)
    areas, matches = np.ones(shape[0]), np.zeros(2)
    routes = range(gap.first, gap.last + 1), range(gap.last, gap.first - 1, -1)
    transition = gap.settings.transition(Method.REGIONS)
    sweeps = space.sweep(routes, lambda n: images[n - gap.first], transition)
    for step, fields in enumerate(sweeps, 1):
        for route, cost, distance in zip(routes, *fields, strict=True):
            if step == gap.length:
                key = space.distances[route[-1]] < 0
                matches += [dice(key, cost[0] < cost[1]) / 2, dice(key, distance < 0) / 2]
                continue
            at, weight = route[step] - gap.first - 1, 1 - step / gap.length
            costs[:, at] = np.minimum(costs[:, at], cost)
            hopeful[at] = np.minimum(hopeful[at], evidence(cost))
            # Far from a small key, its distance would otherwise drown the shape of a large one.
            carried[at] += weight * np.arcsinh(distance / _CARRIED_KNEE)
            areas[at] += weight * np.count_nonzero(distance < 0)
        yield None
    agreed, hopeful = (
        ndimage.correlate1d(each, [0.25, 0.5, 0.25], 0, mode="nearest")
        for each in (evidence(costs), hopeful)
    )
    return _Streamed(agreed, hopeful, carried, areas, *matches.tolist())


def _scores(
    gap: RegionGap, space: Workspace, images: Floats, streamed: _Streamed, areas: Doubles
) -> Generator[None, None, Floats]:
    match, law = streamed.carried_match, law_areas(gap, space)
    t = np.arange(1, gap.length) / gap.length
    pushes = (
        _SWELLING_PUSH * np.log(areas / law)
        + _LAW_PUSH * np.log(law / linear_areas(gap, space))
        + _CARRIED_PUSH * np.clip(np.log(streamed.carried_areas / law), -2, 2)
        + _MIDDLE_PUSH * 4 * t * (1 - t)
    )
    yield None
    looks = _looks(gap, space, images, streamed.carried, areas)
    yield None

    keys = [(images[n - gap.first], space.distances[n]) for n, key in gap.keys.items() if key.area]
    misled = max(gap.start.dice(gap.end) - streamed.cost_match, 0)
    trust = _SHAPE_IF_VISIBLE * appearance.visibility(keys) + _SHAPE_IF_MISLED * misled
    shape_weight, carried_weight = _SHAPE_WEIGHT * math.exp(trust), _CARRIED_WEIGHT * match
    looks_weight = _APPEARANCE_WEIGHT + _APPEARANCE_IF_MATCHED * match
    # Each weight times the usual size of its term, so that scores compare between gaps.
    total = 0.7 * _COST_WEIGHT + 2 * carried_weight + 0.8 * shape_weight + looks_weight

    (start, end), scores = space.distances.values(), np.empty_like(streamed.agreed)
    for at, agreed in enumerate(streamed.agreed):
        smoothed = ndimage.gaussian_filter(agreed, 1.5, mode="nearest")
        cost = agreed + _SMOOTHED_SHARE * (smoothed - agreed)
        cost += _HOPEFUL_SHARE * (streamed.hopeful[at] - agreed)
        scores[at] = (_SCORE_RANGE / total) * (
            _COST_WEIGHT * cost
            + carried_weight * streamed.carried[at]
            + shape_weight * np.tanh(blended(start, end, t[at], law[at]) / 2)
            + looks_weight * looks[at]
            - float(pushes[at])
        )
        yield None
    return scores


def _looks(
    gap: RegionGap, space: Workspace, images: Floats, carried: Floats, areas: Doubles
) -> Floats:
    """Appearance, learnt from the keys and from the carried shapes at their expected areas."""

    def covering(areas: Doubles, margin: float) -> list[Bools]:
        start, end = (space.distances[n] < margin for n in gap.keys)
        between = [each <= level(each, area) for each, area in zip(carried, areas, strict=True)]
        return [start, *between, end]

    within = np.array(covering(areas, 0))
    wider = np.array(covering((np.sqrt(areas) + _SURROUND * math.sqrt(math.pi)) ** 2, _SURROUND))
    ratios = appearance.log_ratios(images, within, wider & ~within)[1:-1]
    return ndimage.gaussian_filter(ratios, (0.7, 1, 1), mode="nearest")


def _refine(gap: RegionGap, space: Workspace, images: Floats, scores: Floats) -> Iterator[None]:
    """Add what the first estimate teaches: who its neighbours are, and how its own rim looks."""
    start, end = (np.clip(2 * space.distances[n], -1, 1)[None] for n in gap.keys)
    belief = np.concatenate([start, np.tanh(_BELIEF_PER_SCORE * scores), end])
    scores += (
        _RELAXED_WEIGHT * (appearance.relaxed(belief, images, space.slice_step) - belief)[1:-1]
    )
    yield None
    within = belief < 0
    near = ndimage.maximum_filter(within, 2 * _NEAR_SURROUND + 1, axes=(1, 2))
    scores += _DETAIL_WEIGHT * appearance.log_ratios(images, within, near & ~within)[1:-1]
    yield None
