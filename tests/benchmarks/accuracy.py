"""Score the fill on labelled volumes: folders that hold image.nii.gz and labels.nii.gz.

Usage: python tests/benchmarks/accuracy.py CASE...
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

import interslice

RUNS = list(product(("regions", "paths", "shape"), (8, 16)))
LEAST_SLICES = 10


def mean_dice(image, truth, method, gap):
    """Keep each structure's ends and every `gap`-th slice, and score the slices left out."""
    keys, left_out = np.zeros_like(truth), {}
    for label in np.unique(truth[truth > 0]):
        present = np.flatnonzero((truth == label).any(axis=(1, 2)))
        if present.size >= LEAST_SLICES:
            span = np.arange(present[0], present[-1] + 1)
            kept = np.intersect1d(present, [*span[::gap], span[-1]])
            keys[kept] = np.where(truth[kept] == label, label, keys[kept])
            left_out[label] = np.setdiff1d(span, kept)
    result = interslice.fill(image, keys, axis="k", method=method).voxels
    pairs = [(result[slices] == n, truth[slices] == n) for n, slices in left_out.items()]
    return np.mean([2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs])


def show(name, scores):
    print(f"{name:32}", *(f"{score:10.4f}" for score in scores), flush=True)


def main():
    print(f"{'case':32}", *(f"{method:>7} {gap:2}" for method, gap in RUNS))
    table = []
    for case in map(Path, sys.argv[1:]):
        image, labels = (interslice.load(case / f"{name}.nii.gz") for name in ("image", "labels"))
        table.append([mean_dice(image, labels.voxels, *run) for run in RUNS])
        show(case.name, table[-1])
    show("mean", np.mean(table, axis=0))


if __name__ == "__main__":
    main()
