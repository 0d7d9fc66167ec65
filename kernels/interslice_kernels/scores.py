"""Launchers for the kernels that score the slices between two keys. A negative score is inside."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interslice_kernels.costs import Sweep
from interslice_kernels.definitions import Layout
from interslice_kernels.runtime import Buffer, DeviceStack, Float32Array, Runtime

CUT, LEVEL, SHAPE, TALLY = Layout("cut"), Layout("level"), Layout("shape"), Layout("tally")
_JOB, _WEIGHT = Layout("job"), Layout("weight")


class JoinedSweeps(NamedTuple):
    """What the two keys' sweeps say about each slice. The kernel `join_sweeps` defines the fields.

    `shapes` has the channels of `SHAPE`. `tallies` has a row for each slice and the columns of
    `TALLY`, and is valid only after the next read from the device.
    """

    min_cost_log_ratio: DeviceStack
    keywise_log_ratio: DeviceStack
    shapes: DeviceStack
    tallies: Float32Array


class Weights(NamedTuple):
    """The factors of the score's terms.

    The first three weigh the cost fields' log ratios, whose sum takes the fraction `next_slice`
    from each neighbouring slice. The static shape enters as tanh(`static_shape_gain` · distance).
    The belief is tanh(−`belief_gain` · score).
    """

    min_cost_log_ratio: float
    blurred_log_ratio: float
    keywise_log_ratio: float
    next_slice: float
    carried_shape: float
    static_shape: float
    static_shape_gain: float
    appearance: float
    belief_gain: float


def select_ranks(
    runtime: Runtime, planes: DeviceStack, numbers: ArrayLike, ranks: NDArray[Any]
) -> Buffer:
    """Find the value at or below which each of the `ranks` of pixels lie, and the next higher one.

    `numbers` say which plane each rank belongs to. The result has the columns of `LEVEL`.
    """
    jobs = np.empty((*ranks.shape, _JOB.count), np.int32)
    jobs[..., _JOB.index("plane")], jobs[..., _JOB.index("rank")] = numbers, ranks
    levels = runtime.buffer(4 * LEVEL.count * ranks.size)
    arguments = levels, planes, runtime.constants(jobs)
    runtime.launch_per_plane("select_ranks", planes, ranks.size, *arguments)
    return levels


def find_cuts(
    runtime: Runtime,
    shapes: DeviceStack,
    *,
    inside: NDArray[Any],
    surround: NDArray[Any],
    shape: NDArray[Any],
) -> Buffer:
    """Find the thresholds at which each slice's shapes cover the given numbers of pixels.

    `inside` and `surround` apply to the carried shape, and `shape` to the static one.
    """
    depth = len(inside)
    carried, static = (depth * SHAPE.index(name) for name in ("carried", "static"))
    channels = CUT.arrange(inside=carried, surround=carried, shape=static)
    ranks = np.transpose(CUT.arrange(inside=inside, surround=surround, shape=shape))
    return select_ranks(runtime, shapes, np.add.outer(range(depth), channels), ranks)


def join_sweeps(
    runtime: Runtime,
    up: Sweep,
    down: Sweep,
    keys: DeviceStack,
    *,
    start: int,
    length: int,
    offset: float,
    knee: float,
    min_fraction: float,
    is_rigid: bool,
) -> JoinedSweeps:
    """Combine two sweeps, whose first slice lies `start` slices into a gap of `length`.

    `offset` is added to the costs before their ratio is taken. The `keys`' carried distances are
    compressed to asinh(distance / `knee`). If the flows are `is_rigid`, the static shape moves with
    them too. `min_fraction` is the part of `keywise_log_ratio` that is the lesser of the keys' own.
    """
    depth, size = up.depth, (keys.height, keys.width)
    min_cost_log_ratio, keywise_log_ratio = (
        runtime.planes(depth, *size),
        runtime.planes(depth, *size),
    )
    shapes = runtime.planes(SHAPE.count * depth, *size)
    tallies = runtime.buffer(4 * TALLY.count * depth)
    outputs = tallies, min_cost_log_ratio, keywise_log_ratio, shapes
    inputs = (
        up.states,
        down.states,
        keys,
        depth,
        start,
        length,
        offset,
        knee,
        min_fraction,
        is_rigid,
    )
    runtime.launch_per_plane("join_sweeps", keys, depth, *outputs, *inputs)
    counts = runtime.read(tallies, TALLY.count * depth, wait=False).reshape(depth, TALLY.count)
    return JoinedSweeps(min_cost_log_ratio, keywise_log_ratio, shapes, counts)


def weigh_terms(
    runtime: Runtime,
    joined: JoinedSweeps,
    blurred_log_ratio: DeviceStack,
    appearance: DeviceStack,
    cuts: Buffer,
    weights: Weights,
    biases: NDArray[Any],
) -> tuple[DeviceStack, DeviceStack]:
    """Return the scores, and the belief that follows from them, from −1 outside to 1 inside.

    `cuts` come from `find_cuts`, and each slice's bias is subtracted from its scores.
    """
    scores, belief = runtime.like(appearance), runtime.like(appearance)
    log_ratios = joined.min_cost_log_ratio, blurred_log_ratio, joined.keywise_log_ratio
    table = np.concatenate([_WEIGHT.arrange(**weights._asdict()), biases], dtype=np.float32)
    terms = *log_ratios, joined.shapes, appearance, cuts, runtime.constants(table)
    runtime.launch("weigh_terms", scores, belief, *terms, appearance.depth)
    return scores, belief


def refine_scores(
    runtime: Runtime,
    scores: DeviceStack,
    belief: DeviceStack,
    diffused: DeviceStack,
    appearance: DeviceStack,
    *,
    diffusion_weight: float,
    appearance_weight: float,
) -> None:
    """Add to `scores`, in place, what diffusion has taken from the belief, and `appearance`."""
    weights = diffusion_weight, appearance_weight
    runtime.launch("refine_scores", scores, belief, diffused, appearance, *weights)


def smooth_scores(
    runtime: Runtime,
    out: DeviceStack,
    scores: DeviceStack,
    belief: DeviceStack,
    *,
    gain: float,
    weight: float,
) -> DeviceStack:
    """Write the scores to `out`, drawn toward what the slices on either side believe.

    The first and the last slice have the given `belief`, and the others `gain` times
    minus their scores, clipped to ±1.
    """
    runtime.launch("smooth_scores", out, scores, belief, scores.depth, gain, weight)
    return out


def penalise_area(
    runtime: Runtime,
    out: DeviceStack,
    scores: DeviceStack,
    areas: NDArray[Any],
    *,
    penalty: float,
    max_excess: float,
) -> DeviceStack:
    """Write the scores to `out`, raised on each slice that covers more pixels than its area.

    A slice's excess is how far its scores would have to rise for it to cover just that area. They
    rise by `penalty` times the excess, which counts up to `max_excess`.
    """
    levels = select_ranks(runtime, scores, range(scores.depth), areas)
    runtime.launch("penalise_area", out, scores, levels, penalty, max_excess)
    return out


def estimate_doubt(runtime: Runtime, scores: DeviceStack, sharpness: float) -> Float32Array:
    """Return each plane's doubt, which is valid only after the next read from the device.

    It is the Dice that the plane can expect to lose, if `sharpness` times a score is the log odds
    that its pixel is outside.
    """
    out = runtime.buffer(4 * scores.depth)
    runtime.launch_per_plane("estimate_doubt", scores, scores.depth, out, scores, sharpness)
    return runtime.read(out, scores.depth, wait=False)
