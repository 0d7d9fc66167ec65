"""Launchers for filters.cl and volumes.cl."""

import math

import numpy as np

from interslice_kernels.runtime import MAX_RADIUS, Planes, Runtime


class Blur:
    """A Gaussian cut off at `radius`, by default three sigmas, with edges repeated."""

    def __init__(self, runtime: Runtime, sigma: float, radius: int = 0) -> None:
        self._runtime = runtime
        self._radius = radius or math.ceil(3 * sigma)
        if self._radius > MAX_RADIUS:
            raise ValueError(f"a blur of {sigma} pixels reaches past {MAX_RADIUS}")
        taps = np.exp(-0.5 * (np.arange(self._radius + 1) / sigma) ** 2)
        self._taps = runtime.constants((taps / (2 * taps.sum() - 1)).astype(np.float32))

    def __call__(self, out: Planes, planes: Planes, scratch: Planes) -> None:
        """`out` may be `planes`. `scratch` holds at least as many planes of the same size."""
        launch = self._runtime.launch
        launch("blur_rows", scratch, planes, self._taps, self._radius, count=planes.count)
        launch("blur_columns", out, scratch, self._taps, self._radius)

    def volumes(self, channels: Planes, depth: int) -> Planes:
        """Blur volumes of `depth` planes along all three axes."""
        out, scratch = self._runtime.like(channels), self._runtime.like(channels)
        self._runtime.launch("blur_planes", out, channels, self._taps, self._radius, depth)
        self(out, out, scratch)
        return out


def dilate(runtime: Runtime, volume: Planes, radius: int) -> Planes:
    """The greatest value in the cube around each voxel."""
    out, between = runtime.like(volume), runtime.like(volume)
    runtime.launch("dilate", out, volume, 1, 0, 0, radius, volume.count)
    runtime.launch("dilate", between, out, 0, 1, 0, radius, volume.count)
    runtime.launch("dilate", out, between, 0, 0, 1, radius, volume.count)
    return out


def warp(runtime: Runtime, out: Planes, planes: Planes, flows: Planes) -> None:
    """out(x) = planes(x + flow(x)); the planes are shared evenly among the flows."""
    runtime.launch("warp", out, planes, flows, 2 * out.count // flows.count)


def resize(runtime: Runtime, out: Planes, planes: Planes, step: float, gain: float = 1) -> None:
    """out(x) = gain * planes(step * x)."""
    runtime.launch("resize", out, planes, planes.width, planes.height, float(step), float(gain))
