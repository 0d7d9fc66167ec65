"""The answers to the self-test's problems, by the NumPy twins alone.

After a change to a kernel or a problem, store them with `python -m reference.known_answers`, in
the folder `tests`.
"""

from dataclasses import astuple

import numpy as np
from scipy import ndimage

from interslice_kernels import ridges
from interslice_kernels.orientation import TENSOR_COLUMNS, TENSOR_ROWS
from interslice_kernels.selftest import ANSWERS, inputs
from reference import score_twins, twins, vessel_twins


def known_answers(noise=inputs.NOISE):
    answers = {}
    for group in _filters, _costs, _looks, _scores, _vessels, _contrasts, _paths:
        answers |= group(*noise.astype(float))
    return {name: np.ravel(values).astype(np.float32) for name, values in answers.items()}


def _filters(a, b, *_):
    sides = zip(inputs.RESAMPLED_SHAPE, a.shape, strict=True)
    means = [twins.box_means(*each, *inputs.BOXES) for each in sides]
    return {
        "subtract": a - 0.7 * b,
        "rescale": np.clip((a - 0.1) / 0.4, -1, 2),
        "blur": twins.blur(a, 2.2),
        "blur_planes": ndimage.gaussian_filter1d(a, 1, 0, mode="nearest", radius=2),
        "dilate": ndimage.maximum_filter(a, (1, 3, 3), mode="nearest"),
        "dilate_planes": ndimage.maximum_filter(a, (3, 1, 1), mode="nearest"),
        "resample": np.einsum("zk,yj,xi,kji->zyx", *means, a),
        "signed_distances": [twins.signed_distance(each > 0.8, inputs.PIXEL) for each in a],
    }


def _costs(a, b, *_):
    flows = inputs.FLOWS.reshape(2, 2, *a.shape[1:])
    answers = {"refine_flows": [twins.refine(flows[d], b[d], b[1 - d], 2, 0.1) for d in (0, 1)]}
    for way, transition, moves in inputs.SWEEPS:
        flow, start = moves[2 * way : 2 * way + 2], twins.start_sweep(a[1])
        state = twins.sweep_step(start, flow, b[way], b[1 - way], *astuple(transition))
        answers[f"sweep of radius {transition.radius}"] = state
    return answers


def _looks(a, b, c, *_):
    within = b <= inputs.LEVELS[:, 0, None, None]
    around = ~within & (c <= inputs.LEVELS[:, 2, None, None])
    return {
        "log_ratios": score_twins.log_ratios(a, within, around),
        "outline_slopes": score_twins.outline_slopes(a[2], 6 * b[1], *inputs.BANDS),
        "relax": score_twins.relaxed(a, b, 3, *inputs.PULLS),
    }


def _scores(a, b, c, d, *_):
    ranked = np.array([score_twins.ranked(*each) for each in zip(a, inputs.RANKS, strict=True)])
    t, (level, following) = np.arange(2, 5) / 9, inputs.LEVELS[:, 4:].T
    agreed, hopeful, shapes, tallies = score_twins.join_sweeps(*inputs.STATES, a, t, 0.3)
    outlines = (level + np.minimum(following, level + 1)) / 2
    terms = agreed, b, hopeful, *np.split(shapes, 2), c
    return {
        "ranked": ranked,
        "join_sweeps": np.concatenate([agreed, hopeful, shapes]),
        "tallies": tallies,
        "weigh": np.concatenate(score_twins.weigh(*terms, outlines, inputs.WEIGHTS, d[:, 0, 0])),
        "refine": a + 1.4 * (b - c) + 0.3 * d,
        "rein_in": a + 0.5 * np.clip(-ranked[:, 0, None, None], 0, 0.8),
        "doubts": [score_twins.doubt(each, 2) for each in a],
    }


def _vessels(a, b, c, d, *_):
    def channels(tensors):
        return np.moveaxis(tensors[..., TENSOR_ROWS, TENSOR_COLUMNS], -1, 0)

    packed = vessel_twins.packed(vessel_twins.frames(inputs.TENSORS))
    frames, shapes = vessel_twins.unpacked(packed), (ridges.SHARPNESS, ridges.ROUNDNESS)
    return {
        "gradient_tensor": channels(vessel_twins.gradient_tensor(a)),
        "quadrature_tensor": channels(vessel_twins.quadrature_tensor(a)),
        "eigenvectors": np.abs(packed),
        "smooth_along": vessel_twins.smooth_along(a, frames, inputs.PRIOR, 4),
        "icm": 0.5 * vessel_twins.support(inputs.SEEDS, frames, inputs.PRIOR)[~inputs.SEEDS],
        "ridge_cores": vessel_twins.ridge_cores(a, b, c, d + 1, *shapes),
        "wall_margin": vessel_twins.wall_margin(a, b, inputs.WALL),
    }


def _contrasts(a, b, c, d, e, f, *_):
    return {
        "blanked_difference": np.where(c > 0, 0, a - 0.5 * b),
        "stands_out": a > np.maximum(2 * b, 0.3),
        "core_levels": vessel_twins.core_levels(a, b, c, 3, 0.5, (1, 1, 2)),
        "pick_candidates": vessel_twins.pick_candidates(e + 2, f + 2, a, b, c, d + 1, -0.2, 0.6),
    }


def _paths(a, b, *_):
    (back, forth), step = np.split(inputs.FLOWS, 2), astuple(inputs.PATH_STEP)
    departure = a[0] + twins.path_normaliser(*b[:2], back, forth, *step)

    def arrivals(*search):
        found = [
            twins.path_arrival(q, departure, *b[:2], back, *step, *search)
            for q in inputs.POINTS[:, 0].T
        ]
        return np.transpose([(cost, *origin) for cost, origin in found])

    between = arrivals("around", 200)
    return {
        "paths from pixels": arrivals("none"),
        "paths between pixels": between[0],
        "origins between pixels": between[1:] - inputs.POINTS[:, 0],
    }


if __name__ == "__main__":
    np.savez_compressed(str(ANSWERS), **known_answers())
