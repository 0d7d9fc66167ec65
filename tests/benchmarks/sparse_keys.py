"""Makes key slices out of reference labels, and scores a fill on the slices that were left out."""

import numpy as np

import interslice

MIN_SLICES = 10  # A structure on fewer slices is not scored.


def load_case(folder):
    """Return a case's image, and its reference labels as an array."""
    image, labels = (interslice.load(folder / f"{name}.nii.gz") for name in ("image", "labels"))
    return image, labels.voxels


def thinned(truth, gap, count=None):
    """Return labels that are drawn on key slices only, and by label the slices that were left out.

    Each structure keeps its ends and every `gap`-th slice, or else `count` evenly spaced slices.
    """
    keys, left_out = np.zeros_like(truth), {}
    for label in np.unique(truth[truth > 0]):
        present = np.flatnonzero((truth == label).any(axis=(1, 2)))
        if present.size >= MIN_SLICES:
            span = np.arange(present[0], present[-1] + 1)
            if count:
                kept = present[np.linspace(0, present.size - 1, count).round().astype(int)]
            else:
                kept = np.intersect1d(present, [*span[::gap], span[-1]])
            keys[kept] = np.where(truth[kept] == label, label, keys[kept])
            left_out[label] = np.setdiff1d(span, kept)
    return keys, left_out


def mean_dice(result, truth, left_out):
    """Return the mean over the structures of their Dice on the slices that were left out."""
    scores = []
    for label, slices in left_out.items():
        found, wanted = result[slices] == label, truth[slices] == label
        areas = np.count_nonzero(found) + np.count_nonzero(wanted)
        scores.append(2 * np.count_nonzero(found & wanted) / areas)
    return np.mean(scores)
