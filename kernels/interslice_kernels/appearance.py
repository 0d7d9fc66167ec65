"""Launchers for looks.cl."""

import math
from typing import NamedTuple

import numpy as np

from interslice_kernels.filters import Blur, gaussian_taps
from interslice_kernels.runtime import Buffer, DeviceStack, Float32Array, Runtime

_BINS, _BIN_BLUR, _RARE = 64, (0.7, 3), 0.003
_SLOPE_RADIUS, _IMAGE_SIGMA, _DISTANCE_SIGMA = 4, 0.9, 1


class Cuts(NamedTuple):
    """Which pixels are within a region, and which around it; see `count_looks`."""

    inner: DeviceStack
    outer: DeviceStack
    levels: Buffer
    stride: int
    sign: float


class AppearanceModel:
    """Learns how a region and its surroundings look, from any number of stacks."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._histograms = runtime.constants(np.zeros(2 * _BINS, np.int32))

    def learn(self, images: DeviceStack, part: range, cuts: Cuts) -> None:
        arguments = self._histograms, images, *cuts, part.start
        self._runtime.launch_whole("count_looks", images, len(part), *arguments)

    def log_ratios(self, images: DeviceStack) -> DeviceStack:
        """For each pixel, how much more often its intensity occurs around than within."""
        runtime = self._runtime
        table = runtime.buffer(4 * _BINS)
        ratios = runtime.like(images)
        blur = Blur(runtime, *_BIN_BLUR)
        runtime.launch_over(_BINS, "look_table", table, self._histograms, *blur.taps, _RARE)
        runtime.launch("look_up", ratios, images, table)
        return ratios


def outline_slopes(
    runtime: Runtime,
    distances: DeviceStack,
    images: dict[int, tuple[DeviceStack, int]],
    bands: tuple[float, float, float],
) -> Float32Array:
    """Four sums for each of two keys. `images` has the slice of each one to judge."""
    out, taps = runtime.constants(np.zeros(8, np.float32)), runtime.table(_slope_taps)
    for key, image in images.items():
        given = out, *image, distances, key, taps
        runtime.launch_whole("outline_slopes", distances, 1, *given, *bands)
    return runtime.read(out, 8).reshape(2, 4)


def _slope_taps() -> Float32Array:
    halves = []
    for sigma in _IMAGE_SIGMA, _DISTANCE_SIGMA:
        taps = gaussian_taps(sigma, _SLOPE_RADIUS)
        halves += [taps, taps * np.arange(len(taps)) / sigma**2]
    return np.array(halves, np.float32)


def relaxed(
    runtime: Runtime, belief: DeviceStack, images: DeviceStack, rounds: int, *weights: float
) -> DeviceStack:
    """`weights` are the anchor, the pull across slices, and the contrast of an edge."""
    odd, even = runtime.like(belief), runtime.like(belief)
    given = even, belief, images, belief.depth
    alone = runtime.is_for_one_core(1, 7 * math.prod(belief[1:]))
    runtime.launch_phases(
        "relax", odd, 1 if alone else belief.depth, rounds, alone, *given, *weights
    )
    return odd if rounds % 2 else even
