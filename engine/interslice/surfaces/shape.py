"""Fills a gap from the shapes of its keys alone, for boundaries that the image does not show."""

import numpy as np

from interslice.polylines import alike, resampled
from interslice.surfaces.areas import law_areas, level
from interslice.surfaces.doubt import doubt_of_guesses
from interslice.surfaces.gaps import Filled, Filling, LineGap, RegionGap
from interslice.surfaces.outcome import region_slice
from interslice.surfaces.registration import Registration
from interslice.surfaces.workspace import Workspace
from interslice_kernels.runtime import Floats

_FINE_PIXELS = 512
_WANDER = 0.25  # How far an unseen outline may stray, per unit of distance from its keys.


def shape_prior(gap: RegionGap, space: Workspace, step: int, area: float) -> Floats:
    """The keys' distances, blended `step` slices into the gap, and negative on `area` pixels."""
    start, end = (space.distances[n] for n in gap.keys)
    blend = start + np.float32(step / gap.length) * (end - start)
    # Half way to the next value, so that enlarging the field keeps the area.
    last = level(blend, area)
    following = float(blend.min(where=blend > last, initial=last + 1))
    return blend - np.float32((last + following) / 2)


def fill_region_by_shape(registration: Registration, gap: RegionGap) -> Filling:
    space = Workspace(registration, gap.axis, gap.keys, gap.length, _FINE_PIXELS, _FINE_PIXELS)
    areas = law_areas(gap, space)
    for step, plane in enumerate(gap.planes, 1):
        wander = _WANDER * space.slice_step * step * (1 - step / gap.length)
        prior = shape_prior(gap, space, step, areas[step - 1])
        yield region_slice(gap, plane, space, prior / np.float32(wander))


def fill_line_by_shape(gap: LineGap) -> Filling:
    start, end = (curve.outline for curve in gap.curves)
    count = max(len(start), len(end))
    start, end = resampled(start, count), resampled(alike(end, start), count)
    for step, plane in enumerate(gap.planes, 1):
        t = step / gap.length
        yield Filled(gap, plane, doubt_of_guesses(start, end, t), line=(1 - t) * start + t * end)
