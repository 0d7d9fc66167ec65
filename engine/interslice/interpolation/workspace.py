"""The small grid of square pixels around some keys, on which their cost fields are computed."""

import math
from collections.abc import Generator, Iterable

import numpy as np

from interslice._typing import Float32Array
from interslice.image.grid import Axis
from interslice.image.quantiles import quantiles
from interslice.interpolation.registration import FLOW_UNITS, Registration
from interslice.interpolation.resampling import Lattice, Resampler
from interslice.masks.slice_mask import SliceMask, box_around
from interslice.masks.stack import SliceIndex
from interslice_kernels.filters import Blur, rescale, signed_distances
from interslice_kernels.runtime import DeviceStack

_STRUCTURE_PIXELS = 40
_GRID_PIXELS = 128
_LEAST_MARGIN = 8
_DRIFT = 0.75  # How far an outline may move within the slices, per unit of distance across them.
_BAND = 10
_CLIPPED, _DENOISE = (-0.25, 1.25), (0.5, 2)


class Workspace:
    """Covers `keys`, with room to change over `slices` slices or by `growth` times their size.

    It is about `grid_pixels` across at most, and the keys `structure_pixels`.
    Distances are in its own pixels, and `keys` has them on the device. Intensity runs from 0 to 1
    near the keys' outlines.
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
        self.runtime = runtime = registration.runtime
        registration.tidy()
        self.grid = grid = registration.volume.grid
        self._slices = axis.slices(registration.volume.voxels)
        (dy, dx), (height, width) = grid.pixel_size(axis), grid.slice_shape(axis)
        drawn = box_around(keys.values())
        size = math.sqrt(max(mask.area for mask in keys.values()) * dx * dy)
        margin = _LEAST_MARGIN * min(dx, dy) + max(growth * size, _DRIFT * slices * grid.step(axis))
        self.box = drawn.grow((math.ceil(margin / dy), math.ceil(margin / dx)), (height, width))
        tall, wide = self.box.shape[0] * dy, self.box.shape[1] * dx
        pixel = max(min(dx, dy), size / structure_pixels, math.sqrt(tall * wide) / grid_pixels)
        self.slice_step, self.slice_count = grid.step(axis) / pixel, grid.count(axis)
        shape = max(round(tall / pixel), 1), max(round(wide / pixel), 1)
        corner = self.box.top, self.box.left
        self.lattice = Lattice(
            shape, corner, (self.box.shape[0] / shape[0], self.box.shape[1] / shape[1])
        )

        crop, flows = Lattice(self.box.shape, corner), registration.lattice(axis)
        self._from_slice = Resampler(runtime, Lattice((height, width)), self.lattice)
        self._from_flow = Resampler(runtime, flows, self.lattice)
        y_gain, x_gain = (flows.step[n] / self.lattice.step[n] / FLOW_UNITS for n in (0, 1))
        self._flow_gains = x_gain, y_gain
        self.to_box = Resampler(runtime, self.lattice, crop)

        filled = {n: mask for n, mask in keys.items() if mask.area}
        masks = [mask.within(self.box)[None] for mask in filled.values()]
        fine = signed_distances(runtime, masks, (dy / pixel, dx / pixel))
        self.keys = Resampler(runtime, crop, self.lattice)(fine)
        distances = runtime.download(self.keys, wait=False)
        self._low, self._range = _intensity_range(runtime.download(self._raw(filled)), distances)
        self.distances = dict(zip(filled, distances, strict=True))
        if len(filled) < len(keys):
            # An empty key is taken as its partner, shrunk until nothing is left.
            vanished = distances[0] - distances[0].min() + np.float32(0.5)
            self.distances = {n: self.distances.get(n, vanished) for n in keys}
            self.keys = runtime.upload([each[None] for each in self.distances.values()])

    def unclipped(self, slices: Iterable[int]) -> Float32Array:
        return (self.runtime.download(self._raw(slices)) - self._low) / self._range

    def intensities(self, slices: Iterable[int]) -> DeviceStack:
        clipped = rescale(self.runtime, self._raw(slices), self._low, self._range, _CLIPPED)
        return Blur(self.runtime, *_DENOISE)(clipped)

    def flows(self, slices: range) -> Generator[None, None, DeviceStack]:
        """Between ascending slices, as `Registration.flows` orders them. Each may take a while."""
        pairs = []
        for n in slices[:-1]:
            pairs.append(self._registration.flows(SliceIndex(self._axis, n)))
            yield None
        return self._from_flow.upload(pairs, self._flow_gains)

    def flows_between(self, source: int, target: int) -> Float32Array:
        """From each pixel of `target` to its match on its neighbour `source`, and the reverse."""
        pair = self._registration.flows(SliceIndex(self._axis, min(source, target)))
        flows = self.runtime.download(self._from_flow.upload([pair], self._flow_gains))
        return flows.reshape(2, 2, *self.lattice.shape)[:: target - source]

    def _raw(self, slices: Iterable[int]) -> DeviceStack:
        return self._from_slice.upload([self._slices[n, None] for n in slices])


def _intensity_range(images: Float32Array, distances: Float32Array) -> tuple[float, float]:
    sizes = np.abs(distances)
    values = images[sizes < sizes.min(axis=(1, 2), keepdims=True) + _BAND]
    least, low, high, most = quantiles(values, 0, 0.01, 0.99, 1)
    rounding = 1e-6 * max(-least, most)
    if high - low <= rounding:
        low, high = least, most
    return low, high - low if high - low > rounding else math.inf
