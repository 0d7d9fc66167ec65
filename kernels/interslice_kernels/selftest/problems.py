"""Has a device solve the self-test's problems, which between them take every kernel."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice_kernels import appearance, filters, orientation, ridges, scores
from interslice_kernels.costs import DOWN, UP, Sweep, advance
from interslice_kernels.flow import refine
from interslice_kernels.icm import Icm
from interslice_kernels.paths import PathStep
from interslice_kernels.prior import smooth_along
from interslice_kernels.resampling import resample_volume
from interslice_kernels.runtime import DeviceStack, Float32Array, Runtime
from interslice_kernels.selftest import inputs
from interslice_kernels.selftest.inputs import DEPTH, NOISE, SHAPE

_BISECTIONS = 22


class Answer(NamedTuple):
    """A value may be off by `tolerance` times one more than its size."""

    name: str
    values: NDArray[Any]
    tolerance: float = 2e-5


def solve(runtime: Runtime, skipped: float = 0) -> Iterator[Answer]:
    """`skipped` is the share of the problems to leave out at the start."""
    groups = _filters, _costs, _looks, _scores, _vessels, _contrasts, _paths
    noise = [runtime.upload(each) for each in NOISE]
    left = groups[int(skipped * len(groups)) :]
    return chain.from_iterable(group(runtime, noise) for group in left)


def _launched(runtime: Runtime, name: str, *arguments: Any) -> Answer:
    """For a kernel that writes one volume."""
    out = runtime.planes(*SHAPE)
    runtime.launch(name, out, *arguments)
    return Answer(name, runtime.download(out))


def _filters(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    (a, b, *_), download = noise, runtime.download
    yield _launched(runtime, "subtract", a, b, 0.7)
    yield _launched(runtime, "rescale", a, 0.1, 0.4, -1, 2)
    yield _launched(runtime, "blur", a, *filters.Blur(runtime, 2.2).taps)
    yield _launched(runtime, "blur_planes", a, *filters.Blur(runtime, 1, 2).taps, DEPTH)
    yield _launched(runtime, "dilate", a, 1)
    yield _launched(runtime, "dilate_planes", a, 1, DEPTH)
    resampled = runtime.planes(*inputs.RESAMPLED_SHAPE)
    yield Answer("resample", download(resample_volume(runtime, resampled, a, (inputs.BOXES,) * 3)))
    distances = filters.signed_distances(runtime, NOISE[0] > 0.8, inputs.PIXEL)
    yield Answer("signed_distances", download(distances))


def _costs(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    pair, flows = runtime.upload(NOISE[1, :2]), runtime.upload(inputs.FLOWS)
    refine(runtime, flows, pair, 2, 0.1)
    yield Answer("refine_flows", runtime.download(flows), 1e-4)
    for way, transition, moves in inputs.SWEEPS:
        sweep = Sweep(runtime, way, 2, SHAPE[1:]).start(noise[0], 1)
        advance(runtime, [sweep], pair, runtime.upload(moves), transition)
        yield Answer(f"sweep of radius {transition.radius}", sweep.download()[1 - way], 1e-4)


def _looks(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    (a, b, c, *_), learner = noise, appearance.AppearanceModel(runtime)
    learner.learn(a, range(DEPTH), appearance.Cuts(b, c, runtime.constants(inputs.LEVELS), 6, 1))
    yield Answer("log_ratios", runtime.download(learner.log_ratios(a)))
    slopes = appearance.outline_slopes(
        runtime, runtime.upload(6 * NOISE[1]), {1: (a, 2)}, inputs.BANDS
    )
    yield Answer("outline_slopes", slopes[1], 1e-4)
    yield Answer("relax", runtime.download(appearance.relaxed(runtime, a, b, 3, *inputs.PULLS)))


def _scores(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    (a, b, c, d, *_), download = noise, runtime.download
    ranked = scores.ranked(runtime, a, range(DEPTH), inputs.RANKS)
    yield Answer("ranked", runtime.read(ranked, 2 * DEPTH), 0)
    up, down = (Sweep(runtime, way, DEPTH, SHAPE[1:]) for way in (UP, DOWN))
    up.states, down.states = (runtime.upload(list(each.swapaxes(0, 1))) for each in inputs.STATES)
    joined = scores.join_sweeps(runtime, up, down, a, 2, 9, 0.3)
    yield Answer("join_sweeps", np.concatenate([download(each) for each in joined[:3]]))
    yield Answer("tallies", joined.tallies, 0)
    across, levels = filters.Blur(runtime, 0.7), runtime.constants(inputs.LEVELS)
    weighed, belief = scores.weigh(
        runtime, joined, b, c, across, levels, inputs.WEIGHTS, NOISE[3, :, 0, 0]
    )
    yield Answer("weigh", np.concatenate([download(weighed)[1:-1], download(belief)]))
    refined = runtime.upload(NOISE[0])
    runtime.launch("refine", refined, b, c, d, 1.4, 0.3)
    yield Answer("refine", download(refined))
    yield _launched(runtime, "rein_in", a, ranked, 0.5, 0.8)
    doubts = scores.doubts(runtime, a, 2)
    runtime.finish()
    yield Answer("doubts", doubts)


def _vessels(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    (a, b, c, *_), download = noise, runtime.download
    yield Answer("gradient_tensor", download(orientation.gradient_tensor(runtime, a)))
    yield Answer("quadrature_tensor", download(orientation.quadrature_tensor(runtime, a)))
    elements = inputs.TENSORS[..., orientation.TENSOR_ROWS, orientation.TENSOR_COLUMNS]
    frames = orientation.frames_of(runtime, runtime.upload(list(np.moveaxis(elements, -1, 0))))
    packed = download(frames)
    yield Answer("eigenvectors", np.abs(packed), 0)  # A direction is as good as its opposite.
    yield Answer("smooth_along", download(smooth_along(runtime, a, frames, inputs.PRIOR, 4, 1)))
    yield Answer("icm", _support(runtime, packed)[~inputs.SEEDS])
    cores = ridges.ridge_cores(runtime, a, b, c, runtime.upload(NOISE[3] + 1))
    yield Answer("ridge_cores", download(cores), 0)
    yield Answer("wall_margin", download(ridges.wall_margin(runtime, a, b, inputs.WALL)))


def _support(runtime: Runtime, frames: Float32Array) -> Float32Array:
    """What the seeds weigh for each voxel. ICM says only whether that reaches a cost, so bisect."""
    seeds = inputs.SEEDS.ravel()
    icm = Icm(runtime, SHAPE, np.arange(seeds.size), frames.reshape(2, -1).T, inputs.PRIOR)
    reached, step = np.zeros(seeds.size, np.float32), 16.0
    for _ in range(_BISECTIONS):
        step /= 2
        icm.start((reached + np.float32(step)) * ~seeds, 0.5)
        icm.sweep()
        reached[icm.sweep()] += step
    return reached.reshape(SHAPE)


def _contrasts(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    a, b, c, *_ = noise
    yield _launched(runtime, "blanked_difference", a, b, 0.5, c)
    yield _launched(runtime, "stands_out", a, b, 2, 0.3)
    out = runtime.planes(*SHAPE), runtime.planes(*SHAPE)
    runtime.launch("core_levels", *out, a, b, c, 3, 0.5, 1, 1, 2, DEPTH)
    yield Answer("core_levels", np.array([runtime.download(each) for each in out]))
    out = runtime.upload(NOISE[4] + 2), runtime.upload(NOISE[5] + 2)
    runtime.launch("pick_candidates", *out, a, b, c, runtime.upload(NOISE[3] + 1), 1, -0.2, 0.6)
    yield Answer("pick_candidates", np.array([runtime.download(each) for each in out]))


def _paths(runtime: Runtime, _: list[DeviceStack]) -> Iterator[Answer]:
    given = runtime, inputs.PATH_STEP, NOISE[0, 0], NOISE[1, :2], inputs.FLOWS
    costs, origins = PathStep(*given, subgrid=False).arrive(inputs.POINTS)
    yield Answer("paths from pixels", np.array([costs, *origins]), 1e-4)
    costs, origins = PathStep(*given).arrive(inputs.POINTS)
    yield Answer("paths between pixels", costs, 1e-4)
    # The twin finds these by trying places, and so knows them less well.
    yield Answer("origins between pixels", origins - inputs.POINTS, 0.01)
