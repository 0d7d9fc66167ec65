"""Scores segment_vessels beside three thresholds, by the Jaccard index.

    python tests/benchmarks/vessel_accuracy.py CASE...

A case is a folder with image.nii.gz and labels.nii.gz, and scored.nii.gz if only a part counts.
Its mask.nii.gz, or else the voxel `like` in its case.json, says where or what to look for.
With no case, it scores generated angiograms, by means over five seeds that no fit has seen.
"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu, threshold_triangle

sys.path.insert(0, str(Path(__file__).parents[1]))

import interslice
import realistic_angiograms as phantoms
from angiograms import jaccard

TUNED_SIGMAS = 0, 0.5, 0.75, 1, 1.5, 2

UNSEEN_SEEDS = range(200, 205)
GENERATED = (
    phantoms.winding_tube,
    phantoms.contrast_aorta,
    phantoms.time_of_flight_head,
    phantoms.capillary_bed,
    phantoms.portal_liver,
    phantoms.quiet_speed_image,
    phantoms.ct_angiogram,
)


class LabelledScan(NamedTuple):
    """A scan with its true vessels. `description` is the content of its case.json."""

    image: interslice.Volume
    truth: np.ndarray
    scored: np.ndarray
    mask: np.ndarray | None
    like: list[int] | None
    description: dict


def read_case(folder):
    """Return the `LabelledScan` in a folder, or None if it has no labels for its vessels."""

    def read_mask(name):
        path = folder / f"{name}.nii.gz"
        return interslice.load(path).voxels > 0 if path.exists() else None

    if (truth := read_mask("labels")) is None:
        return None
    scored, mask, path = read_mask("scored"), read_mask("mask"), folder / "case.json"
    description = json.loads(path.read_text()) if path.exists() else {}
    return LabelledScan(
        image=interslice.load(folder / "image.nii.gz"),
        truth=truth,
        scored=np.ones_like(truth) if scored is None else scored,
        mask=mask,
        like=description.get("like") if mask is None else None,
        description=description,
    )


def generate_case(make, seed):
    """Return a phantom as a `LabelledScan`. A CT is clicked, and its enhancing organ not scored."""
    phantom = make(seed)
    scored = np.ones_like(phantom.truth) if phantom.organ is None else ~phantom.organ
    like = phantom.click if make is phantoms.ct_angiogram else None
    return LabelledScan(phantom.volume, phantom.truth, scored, phantom.mask, like, {})


def score_best_threshold(values, truth):
    """Return the highest Jaccard index that any threshold reaches."""
    ranked = truth[values.argsort()[::-1]]
    return np.max(ranked.cumsum() / (truth.sum() + (~ranked).cumsum()))


def score_methods(scan):
    """Return the scores of Interslice, Otsu, a blur and triangle, and the best blur and cut."""
    image, scored, truth = scan.image, scan.scored, scan.truth[scan.scored]
    voxels, searched = image.voxels.astype(np.float32), ... if scan.mask is None else scan.mask
    vessels = interslice.segment_vessels(image, mask=scan.mask, like=scan.like)
    smoothed = ndimage.gaussian_filter(voxels, min(image.spacing) / np.array(image.spacing[::-1]))
    trials = (ndimage.gaussian_filter(voxels, sigma) for sigma in TUNED_SIGMAS)
    return (
        jaccard(vessels.voxels[scored], truth),
        jaccard(voxels[scored] > threshold_otsu(voxels[searched]), truth),
        jaccard(smoothed[scored] > threshold_triangle(smoothed[searched]), truth),
        max(score_best_threshold(trial[scored], truth) for trial in trials),
    )


def print_row(name, scores):
    print(f"{name:24}", *(f"{score:.3f}" for score in scores), flush=True)


def main():
    print(f"{'':24}  ours  Otsu  tri. tuned")
    rows = []
    for folder in map(Path, sys.argv[1:]):
        if scan := read_case(folder):
            rows.append(score_methods(scan))
            print_row(folder.name, rows[-1])
    for make in () if sys.argv[1:] else GENERATED:
        rows.append(np.mean([score_methods(generate_case(make, seed)) for seed in UNSEEN_SEEDS], 0))
        print_row(make.__name__, rows[-1])
    print_row("mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
