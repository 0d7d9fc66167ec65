"""Scores each method of the fill on labelled scans, with keys on every 8th and every 16th slice.

    python tests/benchmarks/accuracy.py CASE...

A case is a folder with image.nii.gz and labels.nii.gz.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from sparse_keys import load_case, mean_dice, thinned

import interslice

RUNS = list(product(("regions", "paths", "shape"), (8, 16)))


def score(image, truth, method, gap):
    keys, left_out = thinned(truth, gap)
    return mean_dice(interslice.fill(image, keys, axis="k", method=method).voxels, truth, left_out)


def show(name, scores):
    print(f"{name:32}", *(f"{score:10.4f}" for score in scores), flush=True)


def main():
    print(f"{'case':32}", *(f"{method:>7} {gap:2}" for method, gap in RUNS))
    table = []
    for case in map(Path, sys.argv[1:]):
        image, truth = load_case(case)
        table.append([score(image, truth, *run) for run in RUNS])
        show(case.name, table[-1])
    show("mean", np.mean(table, axis=0))


if __name__ == "__main__":
    main()
