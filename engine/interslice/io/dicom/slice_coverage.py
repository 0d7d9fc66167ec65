"""How thick the planes of a segmentation are. Heights are in slices of the image."""

from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float64Array

ON_SLICE = 0.2  # Of a step.
ROUNDING_MM = 0.101  # Planning systems round positions, some to 0.1 mm.
THICKEST_SLICE_MM = 15.01
_NEXT_STEP, _SAME_STEP = 1.5, 0.2


class Origin(Enum):
    """Which slices a segmentation was drawn on, as far as its references tell."""

    THIS_SERIES = auto()
    ANOTHER_SERIES = auto()
    UNKNOWN = auto()


def lie_on(heights: Float64Array, slices: Float64Array) -> bool:
    """Whether each that is within the image has a slice to itself."""
    within = heights[(heights > slices[0] - 0.5) & (heights < slices[-1] + 0.5)]
    nearest = _nearest(within, slices)
    return bool((np.abs(slices[nearest] - within) <= ON_SLICE).all() and np.diff(nearest).all())


def slabs_of(
    heights: Float64Array,
    every: Float64Array,
    slices: Float64Array,
    origin: Origin,
    thickest: float,
) -> tuple[Float64Array, Float64Array]:
    """Where each plane of one structure begins and ends. `every` are the planes of its whole file.

    Planes on the image's own slices cover just those. Others reach half way to their neighbours.
    """
    steps = np.diff(every)
    is_regular = _repeat(steps) & (steps <= thickest)
    are_keys = origin is Origin.UNKNOWN and not is_regular.any()
    is_sliced_alike = lie_on(every, slices) and 1 in np.diff(_nearest(every, slices))
    if lie_on(heights, slices) and (origin is Origin.THIS_SERIES or are_keys or is_sliced_alike):
        return _of_slices(heights, slices)
    reaches, n = _thicknesses(steps, is_regular, thickest) / 2, _nearest(heights, every)
    down, up, own = reaches[n], reaches[n + 1], np.diff(heights)
    # A structure can have a step of its own, where others are drawn between its planes.
    even = np.flatnonzero(_repeat(own) & (own <= thickest))
    joined = np.union1d(even, np.flatnonzero(up[:-1] + down[1:] >= own * (1 - 1e-6)))
    down[even] = up[even + 1] = own[even] / 2
    up[joined] = down[joined + 1] = own[joined] / 2
    return heights - down, heights + up


def _of_slices(heights: Float64Array, slices: Float64Array) -> tuple[Float64Array, Float64Array]:
    reaches, n = np.r_[1, np.diff(slices), 1] / 2, _nearest(heights, slices)
    is_within = np.abs(slices[n] - heights) <= ON_SLICE
    centres = np.where(is_within, slices[n], heights)
    return centres - reaches[n], centres + reaches[n + 1]


def _nearest(heights: Float64Array, among: Float64Array) -> NDArray[np.intp]:
    return np.searchsorted((among[1:] + among[:-1]) / 2, heights)


def _repeat(steps: Float64Array) -> BoolArray:
    """Whether each is much like one next to it."""
    alike = np.isclose(steps[1:], steps[:-1], rtol=_SAME_STEP, atol=0)
    return np.asarray(np.r_[False, alike] | np.r_[alike, False])[: len(steps)]


def _thicknesses(steps: Float64Array, is_regular: BoolArray, thickest: float) -> Float64Array:
    """Before the first plane, between each two, and after the last.

    A long step that does not repeat skips slices on which nothing was drawn.
    """
    if not steps.size or steps.min() > thickest:
        return np.ones(len(steps) + 2)
    usual = steps[is_regular].min() if is_regular.any() else steps.min()
    return np.pad(np.where(is_regular | (steps < _NEXT_STEP * usual), steps, usual), 1, "edge")
