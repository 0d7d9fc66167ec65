"""Launchers for blurs, dilations, signed distances and arithmetic on stacks of planes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.runtime import MAX_RADIUS, DeviceStack, Float32Array, Runtime


def compute_gaussian_taps(sigma: float, radius: int) -> Float32Array:
    """Return one half of a Gaussian filter, from its centre outward. A sigma of 0 does nothing."""
    offsets = np.arange(radius + 1)
    taps = np.exp(-0.5 * (offsets / sigma) ** 2) if sigma else offsets == 0
    return np.array(taps / (2 * taps.sum() - 1), np.float32)


class Blur:
    """A Gaussian blur that repeats the edges. It is cut off at `radius`, or else at three sigmas.

    A kernel takes it as the two arguments `taps`: its `filter`, and its radius.
    """

    def __init__(self, runtime: Runtime, sigma: float, radius: int = 0) -> None:
        self._runtime, radius = runtime, radius or math.ceil(3 * sigma)
        if radius > MAX_RADIUS:
            raise ValueError(f"a blur of {sigma} pixels reaches past {MAX_RADIUS}")
        self.filter = runtime.table(compute_gaussian_taps, sigma, radius)
        self.taps = self.filter, radius

    def __call__(self, planes: DeviceStack, out: DeviceStack | None = None) -> DeviceStack:
        """Blur within each plane. `out` must not be `planes`."""
        out = out or self._runtime.like(planes)
        self._runtime.launch("blur", out, planes, *self.taps, *self.taps)
        return out

    def volumes(
        self, channels: DeviceStack, depth: int, out: DeviceStack | None = None
    ) -> DeviceStack:
        """Blur volumes of `depth` planes along all three axes. `out` may be `channels`."""
        return self(self.across(channels, depth), out)

    def across(self, channels: DeviceStack, depth: int) -> DeviceStack:
        """Blur volumes of `depth` planes from plane to plane only."""
        out = self._runtime.like(channels)
        self._runtime.launch("blur_planes", out, channels, *self.taps, depth)
        return out


def dilate_in_plane(runtime: Runtime, planes: DeviceStack, radius: int) -> DeviceStack:
    """Return the maximum of the square around each pixel."""
    out = runtime.like(planes)
    runtime.launch("dilate", out, planes, radius, radius)
    return out


def blur_volume(
    runtime: Runtime, volume: DeviceStack, sigmas: Sequence[float], radius: int
) -> DeviceStack:
    """Blur a volume by its own sigma along each of z, y and x, as far as `radius` at most."""
    z, y, x = (Blur(runtime, sigma, min(math.ceil(2.5 * sigma), radius)) for sigma in sigmas)
    out = runtime.like(volume)
    runtime.launch("blur", out, z.across(volume, volume.depth), *y.taps, *x.taps)
    return out


def dilate_volume(runtime: Runtime, volume: DeviceStack, radii: Sequence[int]) -> DeviceStack:
    """Return the maximum of the box around each voxel, with these radii along z, y and x."""
    across, out = runtime.like(volume), runtime.like(volume)
    runtime.launch("dilate_planes", across, volume, radii[0], volume.depth)
    runtime.launch("dilate", out, across, *radii[1:])
    return out


def subtract(
    runtime: Runtime, out: DeviceStack, planes: DeviceStack, other: DeviceStack, factor: float
) -> DeviceStack:
    """Write `planes` − `factor` · `other` to `out`, which may be either of them."""
    runtime.launch("subtract", out, planes, other, factor)
    return out


def rescale(
    runtime: Runtime, planes: DeviceStack, zero: float, unit: float, limits: tuple[float, float]
) -> DeviceStack:
    """Return (`planes` − `zero`) / `unit`, clipped to the `limits`."""
    out = runtime.like(planes)
    runtime.launch("rescale", out, planes, zero, unit, *limits)
    return out


def compute_signed_distances(
    runtime: Runtime, masks: NDArray[Any] | list[NDArray[Any]], pixel: tuple[float, float] = (1, 1)
) -> DeviceStack:
    """Return the exact distance to each mask's outline, which is negative inside.

    The pixels on either side of an outline are half a pixel from it. `pixel` is their size (y, x).
    """
    planes = runtime.upload(masks)
    columns = runtime.like(planes)
    runtime.launch_columns("column_distances", columns, planes)
    runtime.launch("signed_distances", planes, columns, *pixel)
    return planes
