"""Launchers for scores.cl, and for `ranked` of groups.cl."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interslice_kernels.costs import Sweep
from interslice_kernels.filters import Blur
from interslice_kernels.runtime import Buffer, DeviceStack, Float32Array, Runtime

_TALLIES = 7


class Joined(NamedTuple):
    """As `join_sweeps` describes. The tallies are valid after the next read."""

    agreed: DeviceStack
    hopeful: DeviceStack
    shapes: DeviceStack
    tallies: Float32Array


class Weights(NamedTuple):
    agreed: float
    blurred: float
    hopeful: float
    carried: float
    shape: float
    looks: float
    belief: float


def ranked(
    runtime: Runtime, planes: DeviceStack, numbers: ArrayLike, ranks: NDArray[Any]
) -> Buffer:
    """For each plane's number and rank: the value at or below which so many lie, and the next."""
    jobs = np.empty((*ranks.shape, 2), np.int32)
    jobs[..., 0], jobs[..., 1] = numbers, ranks
    levels = runtime.buffer(jobs.nbytes)
    runtime.launch_whole("ranked", planes, ranks.size, levels, planes, runtime.constants(jobs))
    return levels


def join_sweeps(
    runtime: Runtime,
    up: Sweep,
    down: Sweep,
    keys: DeviceStack,
    start: int,
    length: int,
    knee: float,
) -> Joined:
    depth = up.states.depth // 3
    agreed, hopeful, shapes = (runtime.planes(n * depth, *keys[2:]) for n in (1, 1, 2))
    tallies = runtime.buffer(4 * _TALLIES * depth)
    given = up.states, down.states, keys, depth, start, length, knee
    runtime.launch_whole("join_sweeps", keys, depth, tallies, agreed, hopeful, shapes, *given)
    counts = runtime.read(tallies, _TALLIES * depth, wait=False).reshape(depth, _TALLIES)
    return Joined(agreed, hopeful, shapes, counts)


def weigh(
    runtime: Runtime,
    joined: Joined,
    blurred: DeviceStack,
    looks: DeviceStack,
    across: Blur,
    levels: Buffer,
    weights: Weights,
    pushes: NDArray[Any],
) -> tuple[DeviceStack, DeviceStack]:
    """The scores, and the belief that follows from them."""
    scores, belief = runtime.like(looks), runtime.like(looks)
    terms = joined.agreed, blurred, joined.hopeful, joined.shapes, looks, levels
    table = runtime.constants(np.concatenate([weights, pushes], dtype=np.float32))
    runtime.launch("weigh", scores, belief, *terms, table, *across.taps, looks.depth)
    return scores, belief


def doubts(runtime: Runtime, scores: DeviceStack, sharpness: float) -> Float32Array:
    """One for each plane, valid after the next read."""
    out = runtime.buffer(4 * scores.depth)
    runtime.launch_whole("doubts", scores, scores.depth, out, scores, sharpness)
    return runtime.read(out, scores.depth, wait=False)
