"""Fills the slices between two closed outlines. docs/method.md gives the score."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice.masks import SliceMask
from interslice.planes import Plane
from interslice.surfaces.crossing import honour_crossing
from interslice.surfaces.distance import signed_distance
from interslice.surfaces.gaps import Gap
from interslice.surfaces.registration import Registration
from interslice.surfaces.workspace import Workspace, evidence
from interslice_kernels.runtime import Floats

_COST_WEIGHT = 5
_CARRIED_WEIGHT = 0.75
_SHAPE_WEIGHT = 1.3
_APPEARANCE_WEIGHT = 0.6
_GROWTH = 0.5
_BINS = 24
_SURROUND = 16


def fill_gap(registration: Registration, gap: Gap) -> Iterator[tuple[Plane, SliceMask] | None]:
    """Yield each slice of the gap, and None between the steps that come first."""
    keys = {gap.first: gap.start, gap.last: gap.end}
    length = gap.last - gap.first
    space = Workspace(registration, gap.axis, keys, length, _GROWTH)
    intensities = {}
    for n in range(gap.first, gap.last + 1):
        intensities[n] = space.intensity(n)
        yield None

    costs = np.full((length - 1, 2, *space.lattice.shape), np.inf, np.float32)
    carried = np.zeros((length - 1, *space.lattice.shape), np.float32)
    routes = range(gap.first, gap.last), range(gap.last, gap.first, -1)
    for step, fields in enumerate(space.sweep(routes, intensities.__getitem__), 1):
        for at, cost, distance in zip((step - 1, -step), *fields, strict=True):
            costs[at] = np.minimum(costs[at], cost)
            carried[at] += (1 - step / length) * distance
        yield None
    ratios = ndimage.correlate1d(
        evidence(costs.swapaxes(0, 1)), [0.25, 0.5, 0.25], 0, mode="nearest"
    )

    areas = _areas(gap, space, registration.volume.grid.step(gap.axis))
    for at, area in enumerate(areas):
        carried[at] = _with_area(carried[at], area)
        yield None
    start, end = space.distances[gap.first], space.distances[gap.last]
    appearance = _Appearance(np.array(list(intensities.values())), np.array([start, *carried, end]))
    likeness = gap.start.dice(gap.end)

    for at, plane in enumerate(gap.planes):
        t = (at + 1) / length
        shape = _with_area((1 - t) * start + t * end, areas[at])
        score = (
            _COST_WEIGHT * ratios[at]
            + _CARRIED_WEIGHT * np.tanh(carried[at] / 2)
            + _SHAPE_WEIGHT * likeness * np.tanh(shape / 2)
            + _APPEARANCE_WEIGHT * appearance(intensities[plane.slice])
        )
        mask = SliceMask.of(space.to_box(score) < 0, space.box.top, space.box.left)
        yield plane, honour_crossing(mask, plane, gap.crossing, registration.volume.grid)


def _areas(gap: Gap, space: Workspace, slice_step: float) -> list[float]:
    """The area expected on each slice, in the workspace's pixels: a parabola through the keys."""
    length, per_pixel = gap.last - gap.first, math.prod(space.lattice.step)
    # The limit is twice the bend of a ball's sections.
    bend = max(gap.bend / per_pixel, -2 * math.pi * (slice_step / space.pixel) ** 2)
    linear = np.linspace(gap.start.area, gap.end.area, length + 1) / per_pixel
    return [max(linear[n] + bend * n * (n - length), linear[n] / 2) for n in range(1, length)]


def _with_area(distance: Floats, area: float) -> Floats:
    """The signed distance to the level line of `distance` that encloses `area` pixels."""
    rank = min(max(round(area), 1), distance.size) - 1
    return signed_distance(distance <= np.partition(distance.ravel(), rank)[rank])


class _Appearance:
    """The log ratio of how often an intensity occurs around the structure and within it."""

    def __init__(self, intensities: Floats, distances: Floats) -> None:
        within = self._frequencies(intensities[distances < 0])
        around = self._frequencies(intensities[(distances > 0) & (distances < _SURROUND)])
        self._ratios = np.log(around / within)

    def __call__(self, intensity: Floats) -> Floats:
        ratios: Floats = self._ratios[self._bins(intensity)]
        return ratios

    @staticmethod
    def _bins(intensity: Floats) -> NDArray[np.intp]:
        return np.clip(((intensity + 0.25) * (_BINS / 1.5)).astype(np.intp), 0, _BINS - 1)

    def _frequencies(self, values: Floats) -> Floats:
        counts = np.bincount(self._bins(values), minlength=_BINS) / max(values.size, 1)
        return np.array(ndimage.gaussian_filter1d(counts, 0.7) + 0.003, np.float32)
