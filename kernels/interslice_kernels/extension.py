"""Launchers for the kernels that score the slices beyond one key, which lies on plane 0."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.costs import Sweep
from interslice_kernels.definitions import Layout
from interslice_kernels.runtime import Buffer, DeviceStack, Float32Array, Runtime

CUE, OUTLINE, TRACK = Layout("cue"), Layout("outline"), Layout("track")


class Cues(NamedTuple):
    """What `score_extension` reads.

    `states` are the key's sweep, and `back` those of a sweep from the last slice. `key` is the
    key's signed distance, and `track` is where `track_key` has shifted it to. The key
    is `key_depth` pixels deep, and as a ball it would end 1 / `ball_step` slices away.
    """

    states: DeviceStack
    back: DeviceStack
    appearance: DeviceStack
    steepness: DeviceStack
    key: DeviceStack
    track: Buffer
    key_depth: float
    ball_step: float


def compress(
    runtime: Runtime,
    images: DeviceStack,
    centre: float,
    knee: float,
    bounds: tuple[float, float],
    limits: tuple[float, float],
) -> DeviceStack:
    """Return asinh((`images` − `centre`) / `knee`), scaled to be 0 and 1 at the two `bounds`.

    The result is clipped to the `limits`.
    """
    zero, one = (math.asinh((bound - centre) / knee) for bound in bounds)
    out = runtime.like(images)
    runtime.launch("compress", out, images, centre, knee, zero, one - zero, *limits)
    return out


def compare_costs(
    runtime: Runtime, sweep: Sweep, images: DeviceStack
) -> tuple[DeviceStack, DeviceStack]:
    """Return 1 or 0 for whether the cost fields predict each pixel, and the images' steepness."""
    predicted, steepness = runtime.like(images), runtime.like(images)
    arguments = steepness, sweep.states, images, images.depth
    runtime.launch("compare_costs", predicted, *arguments)
    return predicted, steepness


def measure_outlines(
    runtime: Runtime,
    predicted: DeviceStack,
    wide: DeviceStack,
    images: DeviceStack,
    cues: Cues,
) -> Float32Array:
    """Return a row of `OUTLINE` for each slice. `wide` is a wider blur than `predicted`."""
    depth = images.depth
    out = runtime.buffer(4 * OUTLINE.count * depth)
    inputs = predicted, wide, images, cues.steepness, cues.appearance, depth
    runtime.launch_per_plane("measure_outlines", images, depth, out, *inputs)
    return runtime.read(out, OUTLINE.count * depth).reshape(depth, OUTLINE.count)


def track_key(
    runtime: Runtime, appearance: DeviceStack, pattern: NDArray[Any], stiffness: float
) -> Buffer:
    """Follow a `pattern` of weights through the slices, to where its weighted sum is least.

    A step costs `stiffness` times its squared length. The result has a row of `TRACK` a slice.
    """
    out, rows = runtime.buffer(4 * TRACK.count * appearance.depth), np.nonzero(pattern)[0]
    top, bottom = int(rows[0]), int(rows[-1]) + 1
    inputs = appearance, runtime.upload(pattern[None]), appearance.depth, top, bottom, stiffness
    runtime.launch_per_plane("track_key", appearance, 1, out, *inputs)
    return out


def score_extension(
    runtime: Runtime, cues: Cues, factors: Float32Array, *, offset: float, limit: float
) -> DeviceStack:
    """Return the weighted sum of the cues, clipped to ±`limit`.

    `factors` is [slice, `CUE`]. `offset` is added to the costs before their logarithm.
    """
    out, table = runtime.like(cues.appearance), np.ascontiguousarray(factors, np.float32)
    numbers = out.depth, offset, limit
    runtime.launch("score_extension", out, *cues, runtime.constants(table), *numbers)
    return out
