"""Launchers for filters.cl, volumes.cl and distances.cl."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.runtime import MAX_RADIUS, DeviceStack, Float32Array, Runtime


def gaussian_taps(sigma: float, radius: int) -> Float32Array:
    """From the centre outward."""
    taps = np.exp(-0.5 * (np.arange(radius + 1) / sigma) ** 2)
    return np.array(taps / (2 * taps.sum() - 1), np.float32)


class Blur:
    """A Gaussian cut off at `radius`, by default three sigmas, with edges repeated."""

    def __init__(self, runtime: Runtime, sigma: float, radius: int = 0) -> None:
        self._runtime, radius = runtime, radius or math.ceil(3 * sigma)
        if radius > MAX_RADIUS:
            raise ValueError(f"a blur of {sigma} pixels reaches past {MAX_RADIUS}")
        self.taps = runtime.table(gaussian_taps, sigma, radius), radius

    def __call__(self, planes: DeviceStack, out: DeviceStack | None = None) -> DeviceStack:
        """Within each plane. `out` is not `planes`."""
        out = out or self._runtime.like(planes)
        self._runtime.launch("blur", out, planes, *self.taps)
        return out

    def volumes(
        self, channels: DeviceStack, depth: int, out: DeviceStack | None = None
    ) -> DeviceStack:
        """Blur volumes of `depth` planes along all three axes. `out` may be `channels`."""
        across = self._runtime.like(channels)
        self._runtime.launch("blur_planes", across, channels, *self.taps, depth)
        return self(across, out)


def dilate_in_plane(runtime: Runtime, planes: DeviceStack, radius: int) -> DeviceStack:
    out = runtime.like(planes)
    runtime.launch("dilate", out, planes, radius)
    return out


def dilate(runtime: Runtime, volume: DeviceStack, radius: int) -> DeviceStack:
    """The greatest value in the cube around each voxel."""
    across = runtime.like(volume)
    runtime.launch("dilate_planes", across, volume, radius, volume.depth)
    return dilate_in_plane(runtime, across, radius)


def rescale(
    runtime: Runtime, planes: DeviceStack, zero: float, unit: float, limits: tuple[float, float]
) -> DeviceStack:
    out = runtime.like(planes)
    runtime.launch("rescale", out, planes, zero, unit, *limits)
    return out


def signed_distances(
    runtime: Runtime, masks: NDArray[Any] | list[NDArray[Any]], pixel: tuple[float, float] = (1, 1)
) -> DeviceStack:
    """Negative inside, and half a pixel on either side of each outline. `pixel` is (y, x)."""
    planes = runtime.upload(masks)
    columns = runtime.like(planes)
    runtime.launch_columns("column_distances", columns, planes)
    runtime.launch("signed_distances", planes, columns, *pixel)
    return planes
