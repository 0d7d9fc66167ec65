"""Scores labels that are filled together, against the same labels filled one by one.

    python tests/benchmarks/neighbours.py CASE...

A case is a folder with image.nii.gz and labels.nii.gz. If it has one label, that is divided into
three nested shells, and into three wedges. Keys lie on every 8th slice of the whole, or on every
8th of each label's own.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage
from sparse_keys import load_case, mean_dice, thinned

from interslice import Volume
from interslice.device import get_runtime
from interslice.image.grid import Axis
from interslice.interpolation.fill import read_structures
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.masks.labelmap import count_shared_voxels, merge_labels
from interslice.model.fill_options import FillOptions
from interslice.progress import run_steps

GAP = 8


def divide(truth, spacing):
    """Yield the names and the labels of the sets of neighbours that a case gives."""
    body = truth > 0
    if len(np.unique(truth[body])) > 1:
        yield "as labelled", truth
        return
    depth = ndimage.distance_transform_edt(body, sampling=spacing[::-1])
    yield "shells", np.digitize(depth / depth.max(), (0, 0.25, 0.5), right=True).astype(np.uint8)
    _, y, x = np.ogrid[*map(slice, body.shape)]
    _, middle_y, middle_x = ndimage.center_of_mass(body)
    angles = np.arctan2(y - middle_y, x - middle_x)
    yield (
        "wedges",
        (body * np.digitize(angles, np.pi * np.array([-1, -1 / 3, 1 / 3]))).astype(np.uint8),
    )


def choose_keys(truth):
    """Yield both ways of drawing the labels, each with the keys and the slices left out."""
    whole, left_out = thinned((truth > 0).astype(np.uint8), GAP)
    shared = dict.fromkeys(np.unique(truth * whole)[1:], left_out[1])
    yield "shared", truth * whole, shared
    yield "own", *thinned(truth, GAP)


def score(registration, groups, truth, left_out):
    """Return the Dice, and the holes and the overlap as fractions of all the labelled voxels."""
    results = (run_steps(fill_structures(registration, group)) for group in groups)
    masks = {
        label: segment.structure_mask
        for result in results
        for label, segment in result.structures.items()
    }
    labels = merge_labels(registration.volume.grid, masks).voxels
    holes = np.array([ndimage.binary_fill_holes(pixels) for pixels in labels]) & (labels == 0)
    shared = count_shared_voxels([mask.masks for mask in masks.values()])
    counts = np.array([np.count_nonzero(truth[holes]), shared]) / np.count_nonzero(truth)
    return mean_dice(labels, truth, left_out), *counts


def main():
    results = defaultdict(list)
    for case in map(Path, sys.argv[1:]):
        image, labels = load_case(case)
        registration = Registration(get_runtime(None), image)
        for kind, truth in divide(labels, image.spacing):
            for slices, keys, left_out in choose_keys(truth):
                drawn = Volume(keys, grid=image.grid)
                structures = read_structures(drawn, image.grid, Axis.K, FillOptions())
                ways = {"one by one": [[each] for each in structures], "together": [structures]}
                for way, groups in ways.items():
                    results[kind, slices, way].append(score(registration, groups, truth, left_out))
    print(f"{'labels':12} {'slices':7} {'filled':11} cases    Dice   holes overlap")
    for (kind, slices, way), rows in results.items():
        dice, holes, overlap = np.mean(rows, axis=0)
        print(
            f"{kind:12} {slices:7} {way:11} {len(rows):5} {dice:7.4f} {holes:7.2%} {overlap:7.2%}"
        )


if __name__ == "__main__":
    main()
