"""Launchers for the kernels that judge a region by the intensities in and around it."""

import math
from typing import NamedTuple

import numpy as np

from interslice_kernels.definitions import Layout, read_define
from interslice_kernels.filters import Blur, compute_gaussian_taps, dilate_in_plane
from interslice_kernels.runtime import Buffer, DeviceStack, Float32Array, Runtime
from interslice_kernels.scores import CUT, LEVEL

BINS = read_define("BINS")
SLOPE = Layout("slope")
SLOPE_RADIUS = read_define("SLOPE_RADIUS")
_DERIVATIVE = Layout("derivative")
_TAPS_PER_DIFFUSION = 7  # A voxel and its six neighbours.


class Samples(NamedTuple):
    """Which pixels lie inside a region and which around it. `count_intensities` has the rule."""

    inner: DeviceStack
    outer: DeviceStack
    levels: Buffer
    stride: int
    sign: float

    @staticmethod
    def from_cuts(shapes: DeviceStack, cuts: Buffer) -> "Samples":
        """Take the pixels of the carried shapes up to the `cuts` that `find_cuts` has found."""
        return Samples(shapes, shapes, cuts, CUT.count * LEVEL.count, 1)

    @staticmethod
    def from_distances(runtime: Runtime, distances: DeviceStack, surround: float) -> "Samples":
        """Take the pixels whose signed distance is negative, and the others up to `surround`."""
        levels = np.zeros((CUT.count, LEVEL.count), np.float32)
        levels[CUT.index("surround")] = surround
        return Samples(distances, distances, runtime.constants(levels), 0, 1)

    @staticmethod
    def from_belief(runtime: Runtime, belief: DeviceStack, radius: int) -> "Samples":
        """Take the pixels whose belief is positive, and the others within `radius` of those."""
        below_zero = np.full(CUT.count * LEVEL.count, -np.finfo(np.float32).tiny)
        dilated = dilate_in_plane(runtime, belief, radius)
        return Samples(belief, dilated, runtime.constants(below_zero), 0, -1)


class AppearanceModel:
    """Histograms of the intensities inside a region and around it, from any number of stacks.

    Their bins span the intensities within `limits`. They are smoothed by `blur`, and `pseudocount`
    is added to the frequency of each bin.
    """

    def __init__(
        self, runtime: Runtime, limits: tuple[float, float], blur: Blur, pseudocount: float
    ) -> None:
        self._runtime, self._blur, self._pseudocount = runtime, blur, pseudocount
        low, high = limits
        self._binning = low, BINS / (high - low)
        self._histograms = runtime.constants(np.zeros(2 * BINS, np.int32))

    def learn(self, images: DeviceStack, part: range, samples: Samples) -> None:
        """Add the samples on a `part` of the images to the histograms."""
        arguments = self._histograms, images, *samples, part.start, *self._binning
        self._runtime.launch_per_plane("count_intensities", images, len(part), *arguments)

    def compute_log_ratios(self, images: DeviceStack) -> DeviceStack:
        """Return for each pixel the log of how much more often its intensity is found outside."""
        runtime = self._runtime
        table, ratios = runtime.buffer(4 * BINS), runtime.like(images)
        arguments = table, self._histograms, *self._blur.taps, self._pseudocount
        runtime.launch_list(BINS, "tabulate_log_ratios", *arguments)
        runtime.launch("look_up_log_ratios", ratios, images, table, *self._binning)
        return ratios


def sum_outline_slopes(
    runtime: Runtime,
    distances: DeviceStack,
    images: dict[int, tuple[DeviceStack, int]],
    *,
    bands: tuple[float, float, float],
    image_sigma: float,
    distance_sigma: float,
) -> Float32Array:
    """Sum how steep the image is across each key's outline, on that outline and near it.

    `images` gives, for the number of each key to judge, a stack and the plane of it that the key
    was drawn on. A pixel is on an outline up to the first of the `bands`, and near it between the
    other two. The result has a row for each of the `distances`, and the columns of `SLOPE`.
    """
    out = runtime.constants(np.zeros((distances.depth, SLOPE.count), np.float32))
    image_taps = runtime.table(_derivative_taps, image_sigma)
    distance_taps = runtime.table(_derivative_taps, distance_sigma)
    for key, (stack, plane) in images.items():
        arguments = out, stack, plane, distances, key, image_taps, distance_taps, *bands
        runtime.launch_per_plane("sum_outline_slopes", distances, 1, *arguments)
    return runtime.read(out, distances.depth * SLOPE.count).reshape(-1, SLOPE.count)


def _derivative_taps(sigma: float) -> Float32Array:
    taps = compute_gaussian_taps(sigma, SLOPE_RADIUS)
    slopes = taps * np.arange(len(taps)) / sigma**2
    return np.array(_DERIVATIVE.arrange(smooth=taps, slope=slopes), np.float32)


def diffuse(
    runtime: Runtime,
    belief: DeviceStack,
    images: DeviceStack,
    *,
    rounds: int,
    anchor: float,
    across: float,
    edge: float,
) -> DeviceStack:
    """Spread the belief between neighbouring voxels of similar intensity.

    A voxel's first belief weighs `anchor`, a neighbour within the slice up to 1, and a neighbour on
    the next slice up to `across`. An intensity difference of `edge` cuts a weight to a quarter.
    """
    odd, even = runtime.like(belief), runtime.like(belief)
    voxels = math.prod((belief.depth, belief.height, belief.width))
    alone = runtime.is_for_one_core(1, _TAPS_PER_DIFFUSION * voxels)
    arguments = even, belief, images, belief.depth, anchor, across, edge
    runtime.launch_phases("diffuse", odd, 1 if alone else belief.depth, rounds, alone, *arguments)
    return odd if rounds % 2 else even
