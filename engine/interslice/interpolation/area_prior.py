"""How large a structure should be between its keys. Areas are in a workspace's pixels."""

import math

import numpy as np
from scipy.special import expit

from interslice._typing import Float64Array
from interslice.interpolation.workspace import Workspace
from interslice.model.gaps import RegionGap

# The log odds that an outermost key is a cap.
_CAP_PRIOR = -2.3
_CAP_FADING = 4.5
_CAP_SMALLNESS = 0.55
_CAP_MATCH = -2.3
_MOST_SMALLNESS = 3
_PAST_A_BALL = 1.25  # Organs are blunter than balls.
_PAST_THE_KEYS = 4
_FADING_SLICES = 2
_RIM = 1.5
_LEAST_CONTRAST = 0.02


def shares(gap: RegionGap) -> Float64Array:
    """How far each slice lies from the first key toward the last."""
    return np.arange(1.0, gap.length) / gap.length


def linear_areas(gap: RegionGap, space: Workspace) -> Float64Array:
    areas = gap.start.area + (gap.end.area - gap.start.area) * shares(gap)
    return areas / math.prod(space.lattice.step)


def law_areas(gap: RegionGap, space: Workspace) -> Float64Array:
    """A parabola through the keys, bent as their neighbours suggest."""
    linear, bend = linear_areas(gap, space), gap.bend / math.prod(space.lattice.step)
    bulge = min(-bend, 2 * _ball_bend(space)) * _arch(gap)
    return np.maximum(linear + bulge, linear / 2)


def swelling(gap: RegionGap, space: Workspace, match: float) -> Float64Array:
    """The log of how far each slice outgrows the law, because a key is the cap of a rounded end.

    `match` is how well the registration carries each key onto the other, as a tube's would be.
    """
    t = shares(gap)
    start, end = (_cap_probability(gap, space, side, match) for side in (0, 1))
    if not (start or end):
        return np.zeros_like(t)
    ball = linear_areas(gap, space) + _ball_bend(space) * _arch(gap)
    law = law_areas(gap, space)
    swell = _PAST_A_BALL * ((1 - t) * start + t * end) * np.log(ball / law)
    if any(gap.beyond):
        # A key from the structure's middle shows how wide it gets: a tube's tip is no ball's cap.
        largest = max(gap.start.area, gap.end.area, *gap.beyond) / math.prod(space.lattice.step)
        swell = np.minimum(swell, np.log(_PAST_THE_KEYS * largest / law))
    return np.array(np.maximum(swell, 0))


def ranks(areas: Float64Array, space: Workspace) -> Float64Array:
    """As numbers of pixels that the workspace has."""
    return np.minimum(np.maximum(np.rint(areas), 1), math.prod(space.lattice.shape))


def _arch(gap: RegionGap) -> Float64Array:
    n: Float64Array = np.arange(1.0, gap.length)
    return n * (gap.length - n)


def _ball_bend(space: Workspace) -> float:
    return math.pi * space.slice_step**2


def _cap_probability(gap: RegionGap, space: Workspace, side: int, match: float) -> float:
    n, key = list(gap.keys.items())[side]
    if (gap.beyond[side] and key.area) or n in (0, space.slice_count - 1):
        return 0
    largest = max(gap.start.area, gap.end.area, gap.beyond[1 - side])
    smallness = min(math.log(largest / max(key.area, 1)), _MOST_SMALLNESS)
    odds = _CAP_FADING * _fading(space, n) + _CAP_SMALLNESS * smallness + _CAP_MATCH * match
    return float(expit(_CAP_PRIOR + odds))


def _fading(space: Workspace, n: int) -> float:
    """Near 1 if what is in a key changes more across the slices than it does across its outline."""
    distance = space.distances[n]
    inside = distance <= max(distance.min(), 0)
    rim = ~inside & (distance < _RIM)
    if not rim.any():
        return 0
    before, here, after = space.unclipped(
        min(max(n + offset, 0), space.slice_count - 1)
        for offset in (-_FADING_SLICES, 0, _FADING_SLICES)
    )
    across = abs(float(before[inside].mean() - after[inside].mean()))
    within = abs(float(here[inside].mean() - here[rim].mean()))
    return across / (across + within + _LEAST_CONTRAST)
