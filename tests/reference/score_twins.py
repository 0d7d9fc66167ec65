"""Plain NumPy twins of the kernels that score the slices of a gap."""

import numpy as np
from scipy import ndimage
from scipy.special import expit


def ranked(plane, rank):
    values = np.append(-np.inf, np.sort(plane, None))
    return values[rank], values[values > values[rank]].min(initial=np.inf)


def log_ratios(images, within, around):
    bins = np.clip((images + np.float32(0.25)) * np.float32(64 / 1.5), 0, 63).astype(int)
    inner, outer = (
        ndimage.gaussian_filter1d(np.bincount(each, minlength=64) / max(each.size, 1), 0.7)
        for each in (bins[within], bins[around])
    )
    return np.log((outer + 0.003) / (inner + 0.003))[bins]


def outline_slopes(image, distance, on, near, far):
    def gradient(plane, sigma):
        orders = (0, 1), (1, 0)
        return np.array([ndimage.gaussian_filter(plane, sigma, n, mode="nearest") for n in orders])

    slope = np.abs((gradient(image, 0.9) * gradient(distance, 1)).sum(axis=0))
    away = np.abs(distance) - np.abs(distance).min()
    bands = away < on, (away > near) & (away < far)
    return [total for band in bands for total in (slope[band].sum(), band.sum())]


def relaxed(belief, images, rounds, anchor, across, edge):
    links = [1 / (1 + (np.diff(images, axis=n) / edge) ** 2) ** 2 for n in range(3)]
    links[0] *= across

    def pull(values):
        total = np.zeros_like(values)
        for axis, link in enumerate(links):
            to, of, weight = (np.moveaxis(each, axis, 0) for each in (total, values, link))
            to[1:] += weight * of[:-1]
            to[:-1] += weight * of[1:]
        return total[1:-1]

    result = belief.copy()
    for _ in range(rounds):
        result[1:-1] = (anchor * belief[1:-1] + pull(result)) / (
            anchor + pull(np.ones_like(belief))
        )
    return result


def join_sweeps(up, down, keys, t, knee):
    """`up` and `down` are [channel, slice, y, x]."""

    def verdict(costs):
        return np.log((costs[0] + 2) / (costs[1] + 2))

    t = t[:, None, None]
    carried = (1 - t) * np.arcsinh(up[2] / knee) + t * np.arcsinh(down[2] / knee)
    shapes = np.concatenate([carried, (1 - t) * keys[0] + t * keys[1]])
    by_up, by_down, cost_up, cost_down = up[2] < 0, down[2] < 0, up[0] < up[1], down[0] < down[1]
    counted = [by_up, by_down, by_up & by_down, cost_up, cost_up & by_down]
    tallies = np.sum([*counted, cost_down, cost_down & by_up], axis=(2, 3)).T
    return verdict(np.minimum(up, down)), np.minimum(verdict(up), verdict(down)), shapes, tallies


def weigh(agreed, blurred, hopeful, carried, shape, looks, outlines, weights, pushes):
    """The scores of the slices between the first and the last, and the belief on all."""
    cost = weights.agreed * agreed + weights.blurred * blurred + weights.hopeful * hopeful
    each = weights.carried * carried - pushes[:, None, None]
    each += weights.shape * np.tanh((shape - outlines[:, None, None]) / 2)
    scores = each[1:-1] + ndimage.correlate1d(cost[1:-1], [0.25, 0.5, 0.25], 0, mode="nearest")
    scores += weights.looks * ndimage.gaussian_filter1d(looks[1:-1], 0.7, 0, mode="nearest")
    belief = np.clip(-2 * shape, -1, 1)
    belief[1:-1] = np.tanh(-weights.belief * scores)
    return scores, belief


def doubt(score, sharpness):
    chance, inside = expit(-sharpness * score), score < 0
    return 1 - 2 * chance[inside].sum() / max(chance.sum() + inside.sum(), 1e-6)
