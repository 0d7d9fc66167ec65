"""The area that a structure is expected to have on each slice between its keys.

Areas are in a workspace's pixels, and arrays have a value for each slice between the two keys.
"""

import math

import numpy as np
from scipy.special import expit

from interslice._typing import Float64Array
from interslice.interpolation.parameters import AreaParameters
from interslice.interpolation.workspace import Workspace
from interslice.model.gaps import RegionGap


def compute_fractions(gap: RegionGap) -> Float64Array:
    """Return how far each slice lies from the first key toward the last, from 0 to 1."""
    return np.arange(1.0, gap.length) / gap.length


def interpolate_areas(gap: RegionGap, space: Workspace) -> Float64Array:
    """Return the areas on a straight line between the keys' areas."""
    areas = gap.start.area + (gap.end.area - gap.start.area) * compute_fractions(gap)
    return areas / math.prod(space.lattice.step)


def compute_area_prior(
    gap: RegionGap, space: Workspace, parameters: AreaParameters
) -> Float64Array:
    """Return the areas on a parabola through the keys', bent as the neighbouring keys suggest."""
    linear, bend = interpolate_areas(gap, space), gap.area_curvature / math.prod(space.lattice.step)
    bulge = min(-bend, parameters.max_bulge * _ball_bend(space)) * _parabola(gap)
    return np.maximum(linear + bulge, parameters.min_fraction * linear)


def compute_cap_correction(
    gap: RegionGap, space: Workspace, match: float, parameters: AreaParameters
) -> Float64Array:
    """Return the log of how far each slice outgrows the area prior because a key is a cap.

    A cap is the tip of a rounded end. `match` is the Dice with which the registration carries each
    key onto the other, which is high for a tube.
    """
    t = compute_fractions(gap)
    start, end = (_cap_probability(gap, space, side, match, parameters) for side in (0, 1))
    if not (start or end):
        return np.zeros_like(t)
    ball = interpolate_areas(gap, space) + _ball_bend(space) * _parabola(gap)
    prior = compute_area_prior(gap, space, parameters)
    correction = parameters.cap_gain * ((1 - t) * start + t * end) * np.log(ball / prior)
    if any(gap.outer_areas):
        # A key from the structure's middle shows how wide it gets: a tube's tip is no ball's cap.
        largest = max(gap.start.area, gap.end.area, *gap.outer_areas) / math.prod(
            space.lattice.step
        )
        correction = np.minimum(correction, np.log(parameters.max_swelling * largest / prior))
    return np.array(np.maximum(correction, 0))


def round_to_pixels(areas: Float64Array, space: Workspace) -> Float64Array:
    """Round areas to whole numbers of pixels, from one to as many as the workspace has."""
    return np.minimum(np.maximum(np.rint(areas), 1), math.prod(space.lattice.shape))


def _parabola(gap: RegionGap) -> Float64Array:
    """The parabola that is 0 on both keys and has a bend of −1."""
    steps: Float64Array = np.arange(1.0, gap.length)
    return steps * (gap.length - steps)


def _ball_bend(space: Workspace) -> float:
    """How strongly the areas of a ball's slices bend, which is the same for any radius."""
    return math.pi * space.slice_step**2


def _cap_probability(
    gap: RegionGap, space: Workspace, side: int, match: float, parameters: AreaParameters
) -> float:
    """The probability that the gap's first (0) or last (1) key is a cap."""
    n, key = list(gap.keys.items())[side]
    if (gap.outer_areas[side] and key.area) or n in (0, space.slice_count - 1):
        return 0
    largest = max(gap.start.area, gap.end.area, gap.outer_areas[1 - side])
    smallness = min(math.log(largest / max(key.area, 1)), parameters.max_smallness)
    evidence = (
        parameters.cap_if_fading * _measure_fading(space, n, parameters)
        + parameters.cap_if_small * smallness
        + parameters.cap_if_matched * match
    )
    return float(expit(parameters.cap_intercept + evidence))


def _measure_fading(space: Workspace, n: int, parameters: AreaParameters) -> float:
    """Return how much the inside of the key on slice `n` fades across the slices, from 0 to 1.

    It is near 1 if the inside changes much more across the slices than across its own outline.
    """
    distance = space.distances[n]
    inside = distance <= max(distance.min(), 0)
    rim = ~inside & (distance < parameters.fading_rim)
    if not rim.any():
        return 0
    before, here, after = space.read_intensities(
        min(max(n + direction * parameters.fading_distance, 0), space.slice_count - 1)
        for direction in (-1, 0, 1)
    )
    across = abs(float(before[inside].mean() - after[inside].mean()))
    within = abs(float(here[inside].mean() - here[rim].mean()))
    return across / (across + within + parameters.min_contrast)
