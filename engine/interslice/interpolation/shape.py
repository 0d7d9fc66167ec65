"""Fills a gap from the shapes of its keys alone, for boundaries that the image does not show."""

from functools import partial

import numpy as np
from scipy import ndimage

from interslice._typing import Float32Array, Float64Array
from interslice.curves.polyline import orient_like, resample_to_count
from interslice.interpolation.area_prior import law_areas, ranks
from interslice.interpolation.registration import Registration
from interslice.interpolation.results import doubt_of_guesses, region_slice
from interslice.interpolation.workspace import Workspace
from interslice.masks.slice_mask import dice
from interslice.model.gaps import FilledSlice, FillSteps, LineGap, RegionGap

_FINE_PIXELS = 512
_WANDER = 0.25  # How far an unseen outline may stray, per unit of distance from its keys.


def _blended(start: Float32Array, end: Float32Array, t: float, area: int) -> Float32Array:
    """Two signed distances, mixed a share `t` of the way, and made negative on `area` pixels."""
    blend = start + np.float32(t) * (end - start)
    # Half way to the next value, so that enlarging the field keeps the area.
    last = float(np.partition(blend.ravel(), area - 1)[area - 1])
    following = float(blend.min(where=blend > last, initial=last + 1))
    return blend - np.float32((last + following) / 2)


def fill_region_by_shape(registration: Registration, gap: RegionGap) -> FillSteps:
    space = Workspace(registration, gap.axis, gap.keys, gap.length, _FINE_PIXELS, _FINE_PIXELS)
    areas = ranks(law_areas(gap, space), space).astype(int)
    start, end = space.distances.values()
    slide = partial(ndimage.shift, order=1, mode="nearest")
    move = _movement(start, end)
    for step, plane in enumerate(gap.planes, 1):
        t = step / gap.length
        wander = _WANDER * space.slice_step * step * (1 - t)
        prior = _blended(slide(start, t * move), slide(end, (t - 1) * move), t, areas[step - 1])
        yield region_slice(gap, plane, space, prior / np.float32(wander))


def _movement(start: Float32Array, end: Float32Array) -> Float64Array:
    """The shift from one key's centre to the other's, unless they overlap better without it."""
    first, last = (each <= max(each.min(), 0) for each in (start, end))
    move: Float64Array = np.argwhere(last).mean(axis=0) - np.argwhere(first).mean(axis=0)
    return move * (dice(ndimage.shift(first, move, order=0), last) > dice(first, last))


def fill_line_by_shape(gap: LineGap) -> FillSteps:
    start, end = (curve.outline for curve in gap.curves)
    count = max(len(start), len(end))
    start, end = resample_to_count(start, count), resample_to_count(orient_like(end, start), count)
    for step, plane in enumerate(gap.planes, 1):
        t = step / gap.length
        yield FilledSlice(
            gap, plane, doubt_of_guesses(start, end, t), line=(1 - t) * start + t * end
        )
