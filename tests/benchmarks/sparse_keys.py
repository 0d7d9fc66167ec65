"""Makes keys out of true labels, and scores a fill on the slices left out."""

import numpy as np

import interslice

LEAST_SLICES = 10


def load_case(folder):
    image, labels = (interslice.load(folder / f"{name}.nii.gz") for name in ("image", "labels"))
    return image, labels.voxels


def thinned(truth, gap):
    """Each structure's ends and every `gap`-th slice, and by label the slices left out."""
    keys, left_out = np.zeros_like(truth), {}
    for label in np.unique(truth[truth > 0]):
        present = np.flatnonzero((truth == label).any(axis=(1, 2)))
        if present.size >= LEAST_SLICES:
            span = np.arange(present[0], present[-1] + 1)
            kept = np.intersect1d(present, [*span[::gap], span[-1]])
            keys[kept] = np.where(truth[kept] == label, label, keys[kept])
            left_out[label] = np.setdiff1d(span, kept)
    return keys, left_out


def mean_dice(result, truth, left_out):
    pairs = [(result[slices] == n, truth[slices] == n) for n, slices in left_out.items()]
    return np.mean([2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs])
