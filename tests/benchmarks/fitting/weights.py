"""Fits the weights of a score that is linear in them, for the greatest Dice of sampled voxels."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

SHARPNESS = 2  # A voxel counts as inside by the logistic of this times its negative score.
LIKELIHOOD = 0.08  # The weight of the log loss, which keeps the scores' size meaningful.
DECAY = 8e-5  # The cost of the weights' squares.


class Sample(NamedTuple):
    """Some voxels of one structure.

    Their score is `base` plus `terms` times the weights. `truth` is the fraction of each that is
    inside, and `sizes` how many voxels of the scan each stands for. `settled` voxels lie elsewhere
    in the structure, and are taken to be right.
    """

    terms: np.ndarray
    base: np.ndarray
    truth: np.ndarray
    sizes: np.ndarray
    settled: float
    importance: float


def fit_weights(samples, start=None):
    """Return the weights that minimise the loss, by damped Gauss-Newton steps from `start` or 0."""
    terms, base, truth, sizes = (np.concatenate([row[n] for row in samples]) for n in range(4))
    owner = np.repeat(range(len(samples)), [len(sample.truth) for sample in samples])
    settled, importance = np.array([sample[4:] for sample in samples]).T
    importance, wanted = importance / importance.sum(), np.bincount(owner, sizes * truth)
    share = LIKELIHOOD * sizes * (importance / (wanted + settled))[owner]

    def judge(weights):
        scores = base + terms @ weights.astype(np.float32)
        inside, chance = expit(-SHARPNESS * scores), expit(-scores)
        total = np.bincount(owner, sizes * inside) + wanted + 2 * settled
        dices = 2 * (np.bincount(owner, sizes * inside * truth) + settled) / total
        slope = sizes * (importance / total)[owner] * SHARPNESS * inside * (1 - inside)
        loss = share @ (np.logaddexp(0, -scores) + truth * scores) - importance @ dices
        gradient = slope * (2 * truth - dices[owner]) + share * (truth - chance)
        curvature = 0.3 * SHARPNESS * slope + share * chance * (1 - chance)
        return loss + DECAY / 2 * weights @ weights, gradient, curvature

    weights = np.zeros(terms.shape[1]) if start is None else np.array(start, float)
    loss, gradient, curvature = judge(weights)
    for _ in range(25):
        hessian = (terms.T * curvature.astype(np.float32)) @ terms + DECAY * np.eye(len(weights))
        step = np.linalg.solve(hessian, gradient.astype(np.float32) @ terms + DECAY * weights)
        trials = ((weights - size * step, *judge(weights - size * step)) for size in (1, 0.4, 0.1))
        better = next((trial for trial in trials if trial[1] < loss - 1e-5), None)
        if better is None:
            break
        weights, loss, gradient, curvature = better
    return weights
