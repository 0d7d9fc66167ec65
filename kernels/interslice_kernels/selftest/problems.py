"""The self-test's problems, which between them run every kernel."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice_kernels import appearance, filters, gaps, orientation, ridges, scores
from interslice_kernels.costs import DOWN, UP, Sweep, advance
from interslice_kernels.flow import refine_flows
from interslice_kernels.icm import Icm
from interslice_kernels.paths import PathStep
from interslice_kernels.prior import smooth_along
from interslice_kernels.resampling import resample_volume
from interslice_kernels.runtime import DeviceStack, Float32Array, Runtime
from interslice_kernels.selftest import inputs
from interslice_kernels.selftest.inputs import DEPTH, NOISE, SHAPE
from interslice_kernels.selftest.mark_problems import MarkProblem

_BISECTIONS = 22


class Answer(NamedTuple):
    """What a device found for one problem. A value v may be off by `tolerance` · (1 + |v|)."""

    name: str
    values: NDArray[Any]
    tolerance: float = 2e-5


def solve(runtime: Runtime, skipped: float = 0) -> Iterator[Answer]:
    """Have a device solve the problems, apart from the fraction `skipped` at their start."""
    groups = _filters, _costs, _appearance, _scores, _marks, _vessels, _ridges, _paths
    noise = [runtime.upload(volume) for volume in NOISE]
    remaining = groups[int(skipped * len(groups)) :]
    return chain.from_iterable(group(runtime, noise) for group in remaining)


def _run_kernel(runtime: Runtime, name: str, *arguments: Any) -> Answer:
    """Run by itself a kernel that writes one volume."""
    out = runtime.planes(*SHAPE)
    runtime.launch(name, out, *arguments)
    return Answer(name, runtime.download(out))


def _download_all(runtime: Runtime, *stacks: DeviceStack) -> Float32Array:
    return np.concatenate([runtime.download(stack) for stack in stacks])


def _filters(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    a, b, *_ = noise
    yield _run_kernel(runtime, "subtract", a, b, 0.7)
    yield _run_kernel(runtime, "rescale", a, 0.1, 0.4, -1, 2)
    yield _run_kernel(runtime, "blur", a, *2 * filters.Blur(runtime, 2.2).taps)
    yield _run_kernel(runtime, "blur_planes", a, *filters.Blur(runtime, 1, 2).taps, DEPTH)
    yield _run_kernel(runtime, "dilate", a, 1, 1)
    yield _run_kernel(runtime, "dilate_planes", a, 1, DEPTH)
    resampled = runtime.planes(*inputs.RESAMPLED_SHAPE)
    resample_volume(runtime, resampled, a, (inputs.SAMPLING,) * 3)
    yield Answer("resample", runtime.download(resampled))
    distances = filters.compute_signed_distances(runtime, NOISE[0] > 0.8, inputs.PIXEL)
    yield Answer("signed_distances", runtime.download(distances))


def _costs(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    pair, flows = runtime.upload(NOISE[1, :2]), runtime.upload(inputs.FLOWS)
    refine_flows(runtime, flows, pair, **inputs.FLOW_STEPS)
    yield Answer("refine_flows", runtime.download(flows), 1e-4)
    for direction, transition, sweep_flows in inputs.SWEEPS:
        sweep = Sweep(runtime, direction, 2, SHAPE[1:]).start(noise[0], 1)
        advance(runtime, [sweep], pair, runtime.upload(sweep_flows), transition)
        yield Answer(f"sweep of radius {transition.radius}", sweep.download()[1 - direction], 1e-4)


def _appearance(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    (a, b, c, *_), blur = noise, filters.Blur(runtime, inputs.HISTOGRAM_SIGMA)
    model = appearance.AppearanceModel(runtime, inputs.HISTOGRAM_LIMITS, blur, inputs.PSEUDOCOUNT)
    samples = appearance.Samples.from_cuts(b, runtime.constants(inputs.CUTS))
    model.learn(a, range(DEPTH), samples._replace(outer=c))
    yield Answer("log_ratios", runtime.download(model.compute_log_ratios(a)))
    distances = runtime.upload(6 * NOISE[1])
    slopes = appearance.sum_outline_slopes(runtime, distances, {1: (a, 2)}, **inputs.SLOPES)
    yield Answer("sum_outline_slopes", slopes[1], 1e-4)
    yield Answer("diffuse", runtime.download(appearance.diffuse(runtime, a, b, **inputs.DIFFUSION)))


def _scores(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    (a, b, c, d, *_), download = noise, runtime.download
    levels = scores.select_ranks(runtime, a, range(DEPTH), inputs.RANKS)
    yield Answer("select_ranks", runtime.read(levels, scores.LEVEL.count * DEPTH), 0)
    up, down = (Sweep(runtime, direction, DEPTH, SHAPE[1:]) for direction in (UP, DOWN))
    up.states, down.states = (runtime.upload(list(states)) for states in inputs.STATES)
    joined = scores.join_sweeps(runtime, up, down, a, **inputs.JOIN)
    fields = joined.min_cost_log_ratio, joined.keywise_log_ratio, joined.shapes
    yield Answer("join_sweeps", _download_all(runtime, *fields))
    yield Answer("tallies", joined.tallies, 0)
    cuts, biases = runtime.constants(inputs.CUTS), NOISE[3, :, 0, 0]
    weighed, belief = scores.weigh_terms(runtime, joined, b, c, cuts, inputs.WEIGHTS, biases)
    yield Answer("weigh_terms", np.concatenate([download(weighed)[1:-1], download(belief)]))
    refined = runtime.upload(NOISE[0])
    scores.refine_scores(runtime, refined, b, c, d, diffusion_weight=1.4, appearance_weight=0.3)
    yield Answer("refine_scores", download(refined))
    smoothed = scores.smooth_scores(runtime, runtime.like(a), a, b, **inputs.SMOOTHING)
    yield Answer("smooth_scores", download(smoothed))
    penalised = runtime.like(a)
    scores.penalise_area(runtime, penalised, a, inputs.RANKS, penalty=0.5, max_excess=0.8)
    yield Answer("penalise_area", download(penalised))
    doubts = scores.estimate_doubt(runtime, a, 2)
    runtime.finish()
    yield Answer("estimate_doubt", doubts)


def _marks(runtime: Runtime, _: list[DeviceStack]) -> Iterator[Answer]:
    return (Answer(name, values, 1e-4) for name, values in MarkProblem(NOISE).solve(runtime))


def _vessels(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    (a, *_), download = noise, runtime.download
    yield Answer("gradient_tensor", download(orientation.compute_gradient_tensor(runtime, a)))
    yield Answer("quadrature_tensor", download(orientation.compute_quadrature_tensor(runtime, a)))
    elements = inputs.TENSORS[..., orientation.TENSOR_ROWS, orientation.TENSOR_COLUMNS]
    frames = orientation.compute_frames(runtime, runtime.upload(list(np.moveaxis(elements, -1, 0))))
    packed = download(frames)
    yield Answer("eigenvectors", np.abs(packed), 0)  # A direction is as good as its opposite.
    axes = runtime.upload(packed[:DEPTH, ::2, ::2])
    smoothed = smooth_along(runtime, a, axes, (1, 2, 2), inputs.PRIOR, 1)
    yield Answer("smooth_along", download(smoothed))
    yield Answer("icm", _measure_support(runtime, packed)[~inputs.SEEDS])


def _measure_support(runtime: Runtime, frames: Float32Array) -> Float32Array:
    """Return what the seeds weigh for each voxel.

    ICM says only whether that weight reaches a cost, so it is found by bisection.
    """
    seeds = inputs.SEEDS.ravel()
    icm = Icm(runtime, SHAPE, np.arange(seeds.size), frames.reshape(2, -1).T, inputs.PRIOR)
    reached, step = np.zeros(seeds.size, np.float32), 16.0
    for _ in range(_BISECTIONS):
        step /= 2
        icm.start((reached + np.float32(step)) * ~seeds, 0.5)
        icm.sweep()
        reached[icm.sweep()] += step
    return reached.reshape(SHAPE)


def _ridges(runtime: Runtime, noise: list[DeviceStack]) -> Iterator[Answer]:
    a, b, c, d, e, f, *_ = noise
    around = ridges.Surroundings(f, runtime.upload(inputs.SPREAD))
    rates, peaks = runtime.upload(inputs.RATES), runtime.upload(NOISE[3])
    curvatures = ridges.rate_cores(runtime, rates, a, b, around, inputs.CORE, inputs.ASPECT)
    yield Answer("rate_cores", _download_all(runtime, rates, curvatures), 1e-4)
    margins = ridges.compute_margins(
        runtime, ridges.Images(e, a, b, c), (d, e), c, around, inputs.WALL, inputs.WALL_WEIGHTS
    )
    yield Answer("wall_margins", runtime.download(margins))
    rates = runtime.upload(inputs.RATES)
    ridges.widen_margins(runtime, (margins, rates), (c, e), (a, d), around, inputs.WIDE_WALL)
    yield Answer("widen_margins", _download_all(runtime, margins, rates))
    ridges.score_voxels(runtime, rates, margins, peaks, (a, b), around, 0.5)
    yield Answer("score_voxels", _download_all(runtime, rates, margins, peaks), 1e-4)
    holed = runtime.upload(inputs.HOLED)
    yield Answer("median_along", runtime.download(gaps.take_medians(runtime, holed)))
    gaps.fill_gaps(runtime, holed, b)
    yield Answer("fill_gaps", runtime.download(holed))


def _paths(runtime: Runtime, _: list[DeviceStack]) -> Iterator[Answer]:
    problem = runtime, inputs.PATH_STEP, NOISE[0, 0], NOISE[1, :2], inputs.FLOWS
    make_step = partial(PathStep, *problem, min_normaliser=inputs.MIN_NORMALISER)
    costs, origins = make_step(subgrid=False).arrive(inputs.POINTS)
    yield Answer("paths from pixels", np.array([costs, *origins]), 1e-4)
    costs, origins = make_step(subgrid=True).arrive(inputs.POINTS)
    yield Answer("paths between pixels", costs, 1e-4)
    # The twin finds these by sampling, and so knows them less exactly.
    yield Answer("origins between pixels", origins - inputs.POINTS, 0.01)
