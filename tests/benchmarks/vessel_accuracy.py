"""Scores segment_vessels beside three thresholds, by Jaccard index.

    python tests/benchmarks/vessel_accuracy.py CASE...

A case is a folder with image.nii.gz and labels.nii.gz, and scored.nii.gz if only a part counts.
Its mask.nii.gz, or else the voxel `like` in its case.json, says where or what to look for.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu, threshold_triangle

sys.path.insert(0, str(Path(__file__).parents[1]))

import interslice
from angiograms import jaccard


def best_cut(values, truth):
    """The highest score of any threshold."""
    ranked = truth[values.argsort()[::-1]]
    return np.max(ranked.cumsum() / (truth.sum() + (~ranked).cumsum()))


def measure(case):
    image, truth = (interslice.load(case / f"{name}.nii.gz") for name in ("image", "labels"))
    part = case / "scored.nii.gz"
    counted = interslice.load(part).voxels > 0 if part.exists() else np.ones(image.shape, bool)
    voxels, truth = image.voxels.astype(np.float32), truth.voxels[counted] > 0
    about, mask = case / "case.json", case / "mask.nii.gz"
    like = json.loads(about.read_text()).get("like") if about.exists() else None
    searched = interslice.load(mask).voxels > 0 if mask.exists() else ...
    guidance = {"mask": searched} if mask.exists() else {"like": like}
    vessels = interslice.segment_vessels(image, **guidance)
    smooth = ndimage.gaussian_filter(voxels, min(image.spacing) / np.array(image.spacing[::-1]))
    blurred = (ndimage.gaussian_filter(voxels, each) for each in (0, 0.5, 0.75, 1, 1.5, 2))
    return (
        jaccard(vessels.voxels[counted], truth),
        jaccard(voxels[counted] > threshold_otsu(voxels[searched]), truth),
        jaccard(smooth[counted] > threshold_triangle(smooth[searched]), truth),
        max(best_cut(each[counted], truth) for each in blurred),
    )


def main():
    print(f"{'':24}  ours  Otsu  tri. tuned")
    rows = []
    for case in map(Path, sys.argv[1:]):
        if (case / "labels.nii.gz").exists():
            rows.append(measure(case))
            print(f"{case.name:24}", *(f"{each:.3f}" for each in rows[-1]), flush=True)
    print(f"{'mean':24}", *(f"{each:.3f}" for each in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
