"""The small grid of square pixels around some keys, on which their cost fields are computed."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import ndimage

from interslice.grid import Axis
from interslice.masks import Box, SliceMask, box_around
from interslice.surfaces.distance import signed_distance
from interslice.surfaces.registration import Registration
from interslice.surfaces.resampling import Lattice, Resampler
from interslice_kernels.costs import CostSweeps, Transition
from interslice_kernels.runtime import Floats

_STRUCTURE_PIXELS = 40
_GRID_PIXELS = 128
_LEAST_MARGIN = 8
_DRIFT = 0.75  # How far an outline may move within the slices, per unit of distance across them.
_BAND = 10


class Workspace:
    """Covers `keys`, with room to change over `slices` slices or by `growth` times their size.

    It is about `grid_pixels` across at most, and the keys `structure_pixels`.
    Distances are in its own pixels. Intensity runs from 0 to 1 near the keys' outlines.
    """

    def __init__(
        self,
        registration: Registration,
        axis: Axis,
        keys: dict[int, SliceMask],
        slices: int,
        grid_pixels: int = _GRID_PIXELS,
        structure_pixels: int = _STRUCTURE_PIXELS,
        growth: float = 0.5,
    ) -> None:
        self._registration, self._axis = registration, axis
        self.runtime = registration.runtime
        self.grid = grid = registration.volume.grid
        self._slices = axis.slices(registration.volume.voxels)
        (dy, dx), (height, width) = grid.pixel_size(axis), grid.slice_shape(axis)
        drawn = box_around(keys.values())
        size = math.sqrt(max(mask.area for mask in keys.values()) * dx * dy)
        margin = _LEAST_MARGIN * min(dx, dy) + max(growth * size, _DRIFT * slices * grid.step(axis))
        self.box = Box(
            max(drawn.top - math.ceil(margin / dy), 0),
            max(drawn.left - math.ceil(margin / dx), 0),
            min(drawn.bottom + math.ceil(margin / dy), height),
            min(drawn.right + math.ceil(margin / dx), width),
        )
        tall, wide = self.box.shape[0] * dy, self.box.shape[1] * dx
        pixel = max(min(dx, dy), size / structure_pixels, math.sqrt(tall * wide) / grid_pixels)
        self.slice_step, self.slice_count = grid.step(axis) / pixel, grid.count(axis)
        shape = max(round(tall / pixel), 1), max(round(wide / pixel), 1)
        corner = self.box.top, self.box.left
        self.lattice = Lattice(
            shape, corner, (self.box.shape[0] / shape[0], self.box.shape[1] / shape[1])
        )

        crop, flows = Lattice(self.box.shape, corner), registration.lattice(axis)
        self._from_slice = Resampler(Lattice((height, width)), self.lattice)
        self._from_flow = Resampler(flows, self.lattice)
        self._flow_scale = [flows.step[n] / self.lattice.step[n] for n in (1, 0)]
        self.to_box = Resampler(self.lattice, crop)
        from_box = Resampler(crop, self.lattice)

        key_pixel = dy / pixel, dx / pixel
        self.distances = {
            n: from_box(signed_distance(mask.within(self.box), key_pixel))
            for n, mask in keys.items()
            if mask.area
        }
        self._low, self._range = self._intensity_range()
        # An empty key is taken as its partner, shrunk until nothing is left.
        partner = next(iter(self.distances.values()))
        vanished = partner - partner.min() + np.float32(0.5)
        self.distances = {n: self.distances.get(n, vanished) for n in keys}

    def unclipped(self, n: int) -> Floats:
        return (self._from_slice(self._slices[n]) - self._low) / self._range

    def intensity(self, n: int) -> Floats:
        return ndimage.gaussian_filter(np.clip(self.unclipped(n), -0.25, 1.25), 0.5, mode="nearest")

    def flow(self, source: int, target: int) -> Floats:
        """From each pixel of `target` to its match on the neighbouring slice `source`."""
        flow = self._registration.flow(self._axis, source, target)
        return np.array([self._from_flow(flow[n]) * self._flow_scale[n] for n in (0, 1)])

    def sweep(
        self, routes: Sequence[range], intensity: Callable[[int], Floats], transition: Transition
    ) -> Iterator[tuple[Floats, Floats]]:
        """Stream along routes of one length, each of which starts on a key.

        For each further slice, yields per route the costs from the key's inside and outside, and
        the key's distance map carried there.
        """

        def images(step: int) -> Floats:
            return np.array([intensity(route[step]) for route in routes])

        distances = np.array([self.distances[route[0]] for route in routes])
        costs = np.maximum(np.stack([0.5 + distances, 0.5 - distances], axis=1), 0)
        sweeps = CostSweeps(self.runtime, transition, costs, images(0), distances)
        for step in range(1, len(routes[0])):
            flows = np.array([self.flow(route[step - 1], route[step]) for route in routes])
            yield sweeps.advance(images(step), flows)

    def _intensity_range(self) -> tuple[float, float]:
        near = [
            self._from_slice(self._slices[n])[np.abs(distance) < np.abs(distance).min() + _BAND]
            for n, distance in self.distances.items()
        ]
        values = np.concatenate(near)
        low, high = np.percentile(values, [1, 99]).tolist()
        if high - low <= _rounding(values):
            low, high = float(values.min()), float(values.max())
        return low, high - low if high - low > _rounding(values) else math.inf


def _rounding(values: Floats) -> float:
    """Differences up to this come from resampling a constant image, and are not contrast."""
    return 1e-6 * float(np.abs(values).max())


def evidence(costs: Floats) -> Floats:
    """Negative where the path from the inside is the cheaper one."""
    ratio: Floats = np.log((costs[0] + 2) / (costs[1] + 2))
    return ratio
