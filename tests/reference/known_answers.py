"""The answers to the self-test's problems, computed by the NumPy twins alone.

After a change to a kernel or a problem, store them with `python -m reference.known_answers`, in
the folder `tests`.
"""

from dataclasses import astuple

import numpy as np
from scipy import ndimage

from interslice_kernels.orientation import TENSOR_COLUMNS, TENSOR_ROWS
from interslice_kernels.selftest import ANSWERS, inputs
from interslice_kernels.selftest.mark_problems import MarkProblem
from reference import mark_twins, score_twins, twins, vessel_twins


def compute_answers(noise=inputs.NOISE):
    answers = {}
    for group in _filters, _costs, _appearance, _scores, _marks, _vessels, _ridges, _paths:
        answers |= group(*noise.astype(float))
    return {name: np.ravel(values).astype(np.float32) for name, values in answers.items()}


def _filters(a, b, *_):
    counts = zip(inputs.RESAMPLED_SHAPE, a.shape, strict=True)
    means = [twins.box_means(count, source, *inputs.SAMPLING) for count, source in counts]
    return {
        "subtract": a - 0.7 * b,
        "rescale": np.clip((a - 0.1) / 0.4, -1, 2),
        "blur": twins.blur(a, 2.2),
        "blur_planes": ndimage.gaussian_filter1d(a, 1, 0, mode="nearest", radius=2),
        "dilate": ndimage.maximum_filter(a, (1, 3, 3), mode="nearest"),
        "dilate_planes": ndimage.maximum_filter(a, (3, 1, 1), mode="nearest"),
        "resample": np.einsum("zk,yj,xi,kji->zyx", *means, a),
        "signed_distances": [twins.signed_distance(plane > 0.8, inputs.PIXEL) for plane in a],
    }


def _costs(a, b, *_):
    flows = inputs.FLOWS.reshape(2, 2, *a.shape[1:])
    refined = [twins.refine_flow(flows[d], b[d], b[1 - d], **inputs.FLOW_STEPS) for d in (0, 1)]
    answers = {"refine_flows": refined}
    for direction, transition, both_flows in inputs.SWEEPS:
        flow, start = np.split(both_flows, 2)[direction], twins.start_sweep(a[1])
        state = twins.sweep_step(start, flow, b[direction], b[1 - direction], *astuple(transition))
        answers[f"sweep of radius {transition.radius}"] = state
    return answers


def _appearance(a, b, c, *_):
    inside = b <= score_twins.read_cut(inputs.CUTS, "inside")
    around = ~inside & (c <= score_twins.read_cut(inputs.CUTS, "surround"))
    histogram = inputs.HISTOGRAM_LIMITS, inputs.HISTOGRAM_SIGMA, inputs.PSEUDOCOUNT
    return {
        "log_ratios": score_twins.compute_log_ratios(a, inside, around, *histogram),
        "sum_outline_slopes": score_twins.sum_outline_slopes(a[2], 6 * b[1], **inputs.SLOPES),
        "diffuse": score_twins.diffuse(a, b, **inputs.DIFFUSION),
    }


def _scores(a, b, c, d, *_):
    min_cost, keywise, shapes, tallies = score_twins.join_sweeps(inputs.STATES, a, **inputs.JOIN)
    weighed = score_twins.weigh_terms(
        (min_cost, b, keywise), shapes, c, inputs.CUTS, inputs.WEIGHTS, d[:, 0, 0]
    )
    return {
        "select_ranks": list(map(score_twins.select_rank, a, inputs.RANKS)),
        "join_sweeps": np.concatenate([min_cost, keywise, shapes]),
        "tallies": tallies,
        "weigh_terms": np.concatenate(weighed),
        "refine_scores": a + 1.4 * (b - c) + 0.3 * d,
        "smooth_scores": score_twins.smooth_scores(a, b, **inputs.SMOOTHING),
        "penalise_area": score_twins.penalise_area(a, inputs.RANKS, 0.5, 0.8),
        "estimate_doubt": [score_twins.estimate_doubt(plane, 2) for plane in a],
    }


def _marks(*noise):
    return mark_twins.solve(MarkProblem(np.array(noise)))


def _vessels(a, *_):
    def to_channels(tensors):
        return np.moveaxis(tensors[..., TENSOR_ROWS, TENSOR_COLUMNS], -1, 0)

    packed = vessel_twins.pack(vessel_twins.compute_frames(inputs.TENSORS))
    frames = vessel_twins.unpack(packed)
    return {
        "gradient_tensor": to_channels(vessel_twins.compute_gradient_tensor(a)),
        "quadrature_tensor": to_channels(vessel_twins.compute_quadrature_tensor(a)),
        "eigenvectors": np.abs(packed),
        "smooth_along": vessel_twins.smooth_along(
            a, frames[0, :, ::2, ::2], (1, 2, 2), inputs.PRIOR
        ),
        "icm": 0.5 * vessel_twins.sum_support(inputs.SEEDS, frames, inputs.PRIOR)[~inputs.SEEDS],
    }


def _ridges(a, b, c, d, e, f, *_):
    around = f, inputs.SPREAD
    margins = vessel_twins.compute_margins(
        e, a, b, c, d, e, c, *around, inputs.WALL, inputs.WALL_WEIGHTS
    )
    widened = vessel_twins.widen_margins(
        margins, inputs.RATES, c, e, a, d, *around, inputs.WIDE_WALL
    )
    return {
        "rate_cores": vessel_twins.rate_cores(
            inputs.RATES, a, b, *around, inputs.CORE, inputs.ASPECT
        ),
        "wall_margins": margins,
        "widen_margins": widened,
        "score_voxels": vessel_twins.score_voxels(*widened[::-1], d, a, b, *around, 0.5),
        "median_along": vessel_twins.take_medians(inputs.HOLED),
        "fill_gaps": np.where(np.isnan(inputs.HOLED), b, inputs.HOLED),
    }


def _paths(a, b, *_):
    (back, forth), step = np.split(inputs.FLOWS, 2), astuple(inputs.PATH_STEP)
    departure = a[0] + twins.path_normaliser(*b[:2], back, forth, *step, inputs.MIN_NORMALISER)

    def arrive(*search):
        found = [
            twins.path_arrival(point, departure, *b[:2], back, *step, *search)
            for point in inputs.POINTS[:, 0].T
        ]
        return np.transpose([(cost, *origin) for cost, origin in found])

    between = arrive("around", 200)
    return {
        "paths from pixels": arrive("none"),
        "paths between pixels": between[0],
        "origins between pixels": between[1:] - inputs.POINTS[:, 0],
    }


if __name__ == "__main__":
    np.savez_compressed(str(ANSWERS), **compute_answers())
