"""Launchers for filters.cl."""

import math

import numpy as np

from interslice_kernels.runtime import MAX_RADIUS, Planes, Runtime


class Blur:
    """A Gaussian cut off at three sigmas, with edges repeated."""

    def __init__(self, runtime: Runtime, sigma: float) -> None:
        self._runtime = runtime
        self._radius = math.ceil(3 * sigma)
        if self._radius > MAX_RADIUS:
            raise ValueError(f"a blur of {sigma} pixels reaches past {MAX_RADIUS}")
        taps = np.exp(-0.5 * (np.arange(self._radius + 1) / sigma) ** 2)
        self._taps = runtime.constants((taps / (2 * taps.sum() - 1)).astype(np.float32))

    def __call__(self, out: Planes, planes: Planes, scratch: Planes) -> None:
        """`out` may be `planes`. `scratch` holds at least as many planes of the same size."""
        launch = self._runtime.launch
        launch("blur_rows", scratch, planes, self._taps, self._radius, count=planes.count)
        launch("blur_columns", out, scratch, self._taps, self._radius)


def warp(runtime: Runtime, out: Planes, planes: Planes, flows: Planes) -> None:
    """out(x) = planes(x + flow(x)); the planes are shared evenly among the flows."""
    runtime.launch("warp", out, planes, flows, 2 * out.count // flows.count)


def resize(runtime: Runtime, out: Planes, planes: Planes, step: float, gain: float = 1) -> None:
    """out(x) = gain * planes(step * x)."""
    runtime.launch("resize", out, planes, planes.width, planes.height, float(step), float(gain))
