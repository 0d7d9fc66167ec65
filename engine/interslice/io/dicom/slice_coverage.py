"""Works out how thick the planes of a segmentation are. Heights are in slices of the image."""

from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float64Array

ON_SLICE = 0.2  # A plane within this fraction of a step from a slice lies on it.
ROUNDING_MM = 0.101  # Planning systems round positions, some to 0.1 mm.
MAX_THICKNESS_MM = 15.01
_MAX_ADJACENT_RATIO = 1.5  # A step under this many times the usual one skips no slice.
_MAX_DRIFT = 0.01  # Planes whose step differs from the slices' by more than this are not theirs.
_STEP_TOLERANCE = 0.2  # Steps that differ by less than this fraction are alike.


class Origin(Enum):
    """Which slices a segmentation was drawn on, as far as its references tell."""

    THIS_SERIES = auto()
    ANOTHER_SERIES = auto()
    UNKNOWN = auto()


def lie_on(heights: Float64Array, slices: Float64Array) -> bool:
    """Return whether each height that is within the image has one of `slices` to itself."""
    within = _select_within_image(heights, slices)
    nearest = _find_nearest(within, slices)
    return bool((np.abs(slices[nearest] - within) <= ON_SLICE).all() and np.diff(nearest).all())


def find_slab_bounds(
    heights: Float64Array,
    all_heights: Float64Array,
    slices: Float64Array,
    origin: Origin,
    slice_mm: float,
) -> tuple[Float64Array, Float64Array]:
    """Return the heights at which each plane of one structure begins and ends.

    Planes on the image's own `slices` cover just those. Others reach half way to their neighbours
    among `all_heights`, the planes of the whole file, unless no scanner's slices are that far
    apart. `slice_mm` is the distance between the image's slices.
    """
    steps, thickest = np.diff(all_heights), MAX_THICKNESS_MM / slice_mm
    is_regular = _are_repeated(steps) & (steps <= thickest)
    are_keys = origin is Origin.UNKNOWN and not is_regular.any()
    is_sliced_alike = _have_step_of(all_heights, slices, ROUNDING_MM / slice_mm)
    if lie_on(heights, slices) and (origin is Origin.THIS_SERIES or are_keys or is_sliced_alike):
        return _cover_slices(heights, slices)
    half_widths, n = (
        _estimate_thicknesses(steps, is_regular, thickest) / 2,
        _find_nearest(heights, all_heights),
    )
    down, up, own_steps = half_widths[n], half_widths[n + 1], np.diff(heights)
    # A structure can have a step of its own, where others are drawn between its planes.
    even = np.flatnonzero(_are_repeated(own_steps) & (own_steps <= thickest))
    joined = np.union1d(even, np.flatnonzero(up[:-1] + down[1:] >= own_steps * (1 - 1e-6)))
    down[even] = up[even + 1] = own_steps[even] / 2
    up[joined] = down[joined + 1] = own_steps[joined] / 2
    return heights - down, heights + up


def _have_step_of(heights: Float64Array, slices: Float64Array, rounding: float) -> bool:
    """Return whether planes lie on `slices`, some on neighbouring ones, and do not drift off them.

    A few planes at a slightly different step can each lie near a slice too.
    """
    within = _select_within_image(heights, slices)
    nearest = _find_nearest(within, slices)
    if not (lie_on(within, slices) and 1 in np.diff(nearest)):
        return False
    offsets = within - slices[nearest]
    return bool(abs(offsets[-1] - offsets[0]) <= max(_MAX_DRIFT * np.ptp(within), rounding))


def _cover_slices(heights: Float64Array, slices: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Return where the slice under each plane begins and ends."""
    half_widths, n = np.r_[1, np.diff(slices), 1] / 2, _find_nearest(heights, slices)
    is_within = np.abs(slices[n] - heights) <= ON_SLICE
    centres = np.where(is_within, slices[n], heights)
    return centres - half_widths[n], centres + half_widths[n + 1]


def _select_within_image(heights: Float64Array, slices: Float64Array) -> Float64Array:
    return np.asarray(heights[(heights > slices[0] - 0.5) & (heights < slices[-1] + 0.5)])


def _find_nearest(heights: Float64Array, among: Float64Array) -> NDArray[np.intp]:
    """Return the index in `among`, which is sorted, of the value nearest to each height."""
    return np.searchsorted((among[1:] + among[:-1]) / 2, heights)


def _are_repeated(steps: Float64Array) -> BoolArray:
    """Return whether each step is much like one next to it."""
    alike = np.isclose(steps[1:], steps[:-1], rtol=_STEP_TOLERANCE, atol=0)
    return np.asarray(np.r_[False, alike] | np.r_[alike, False])[: len(steps)]


def _estimate_thicknesses(
    steps: Float64Array, is_regular: BoolArray, thickest: float
) -> Float64Array:
    """Return the thickness of a slice before the first plane, between each two, and after the last.

    A long step that does not repeat skips slices on which nothing was drawn.
    """
    if not steps.size or steps.min() > thickest:
        return np.ones(len(steps) + 2)
    typical = steps[is_regular].min() if is_regular.any() else steps.min()
    return np.pad(
        np.where(is_regular | (steps < _MAX_ADJACENT_RATIO * typical), steps, typical), 1, "edge"
    )
