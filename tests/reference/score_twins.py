"""Plain NumPy twins of the kernels that score the slices of a gap."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from interslice_kernels.appearance import BINS, SLOPE, SLOPE_RADIUS
from interslice_kernels.costs import STATE
from interslice_kernels.scores import CUT, LEVEL, SHAPE, TALLY


def select_rank(plane, rank):
    values = np.append(-np.inf, np.sort(plane, None))
    above = values[values > values[rank]]
    return LEVEL.arrange(value=values[rank], next=above.min(initial=np.inf))


def read_cut(cuts, name, column="value"):
    """Return one threshold of each slice, shaped to compare with a stack."""
    return cuts[:, CUT.index(name), LEVEL.index(column), None, None]


def compute_log_ratios(images, inside, around, limits, sigma, pseudocount):
    low, high = limits
    bins = (images - np.float32(low)) * np.float32(BINS / (high - low))
    bins = np.clip(bins, 0, BINS - 1).astype(int)
    inner, outer = (
        ndimage.gaussian_filter1d(np.bincount(part, minlength=BINS) / max(part.size, 1), sigma)
        for part in (bins[inside], bins[around])
    )
    return np.log((outer + pseudocount) / (inner + pseudocount))[bins]


def sum_outline_slopes(image, distance, bands, image_sigma, distance_sigma):
    def gradient(plane, sigma):
        return np.array(
            [
                ndimage.gaussian_filter(plane, sigma, order, mode="nearest", radius=SLOPE_RADIUS)
                for order in ((0, 1), (1, 0))
            ]
        )

    slope = np.abs((gradient(image, image_sigma) * gradient(distance, distance_sigma)).sum(axis=0))
    away = np.abs(distance) - np.abs(distance).min()
    on, near = away < bands[0], (away > bands[1]) & (away < bands[2])
    return SLOPE.arrange(
        on_sum=slope[on].sum(),
        on_pixels=on.sum(),
        near_sum=slope[near].sum(),
        near_pixels=near.sum(),
    )


def diffuse(belief, images, rounds, anchor, across, edge):
    links = [1 / (1 + (np.diff(images, axis=n) / edge) ** 2) ** 2 for n in range(3)]
    links[0] *= across

    def sum_neighbours(values):
        total = np.zeros_like(values)
        for axis, link in enumerate(links):
            to, of, weight = (np.moveaxis(array, axis, 0) for array in (total, values, link))
            to[1:] += weight * of[:-1]
            to[:-1] += weight * of[1:]
        return total[1:-1]

    result, weights = belief.copy(), anchor + sum_neighbours(np.ones_like(belief))
    for _ in range(rounds):
        result[1:-1] = (anchor * belief[1:-1] + sum_neighbours(result)) / weights
    return result


def join_sweeps(states, keys, start, length, offset, knee, min_fraction, is_rigid):
    """Return the fields of `JoinedSweeps`, for states as [direction, slice, plane, y, x]."""
    inside, outside, distance = (
        states[:, :, STATE.index(name)] for name in ("inside_cost", "outside_cost", "distance")
    )
    t = (start + np.arange(states.shape[1])[:, None, None]) / length
    up, down = np.arcsinh(distance / knee)
    first, last = distance if is_rigid else keys[:2]
    shapes = SHAPE.arrange(carried=(1 - t) * up + t * down, static=(1 - t) * first + t * last)
    ratios = np.log((inside + offset) / (outside + offset))
    nearer = (1 - t) * ratios[0] + t * ratios[1]
    (flow_up, flow_down), (cost_up, cost_down) = distance < 0, inside < outside
    counted = TALLY.arrange(
        flow_up=flow_up,
        flow_down=flow_down,
        both_flows=flow_up & flow_down,
        cost_up=cost_up,
        cost_up_and_flow_down=cost_up & flow_down,
        cost_down=cost_down,
        cost_down_and_flow_up=cost_down & flow_up,
    )
    return (
        np.log((inside.min(axis=0) + offset) / (outside.min(axis=0) + offset)),
        min_fraction * ratios.min(axis=0) + (1 - min_fraction) * nearer,
        np.concatenate(shapes),
        np.sum(counted, axis=(2, 3)).T,
    )


def weigh_terms(log_ratios, shapes, appearance, cuts, weights, biases):
    """Return the scores of the slices between the first and the last, and the belief on all."""
    min_cost, blurred, keywise = log_ratios
    cost = weights.min_cost_log_ratio * min_cost + weights.blurred_log_ratio * blurred
    cost += weights.keywise_log_ratio * keywise
    channels = np.split(shapes, SHAPE.count)
    carried, static = (channels[SHAPE.index(name)] for name in ("carried", "static"))
    level = read_cut(cuts, "shape")
    outline = (level + np.minimum(read_cut(cuts, "shape", "next"), level + 1)) / 2
    scores = (
        weights.carried_shape * carried + weights.appearance * appearance - biases[:, None, None]
    )
    scores += weights.static_shape * np.tanh(weights.static_shape_gain * (static - outline))
    taps = weights.next_slice, 1 - 2 * weights.next_slice, weights.next_slice
    scores = scores[1:-1] + ndimage.correlate1d(cost[1:-1], taps, 0, mode="nearest")
    belief = np.clip(-2 * static, -1, 1)
    belief[1:-1] = np.tanh(-weights.belief_gain * scores)
    return scores, belief


def smooth_scores(scores, belief, gain, weight):
    belief = np.concatenate([belief[:1], np.clip(-gain * scores[1:-1], -1, 1), belief[-1:]])
    return scores + weight * ndimage.correlate1d(belief, [-0.5, 1, -0.5], 0, mode="nearest")


def penalise_area(scores, areas, penalty, max_excess):
    levels = [np.sort(plane, None)[area - 1] for plane, area in zip(scores, areas, strict=True)]
    return scores + penalty * np.clip(np.negative(levels), 0, max_excess)[:, None, None]


def estimate_doubt(score, sharpness):
    probability, inside = expit(-sharpness * score), score < 0
    return 1 - 2 * probability[inside].sum() / max(probability.sum() + inside.sum(), 1e-6)
