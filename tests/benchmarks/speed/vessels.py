"""Times a whole vessel segmentation against a filter that would only be the first step of one."""

import numpy as np
import SimpleITK as sitk
from speed.timing import Row, in_turns

import interslice
from angiograms import jaccard, laminar_tree


def rows(options):
    volume, truth, _ = laminar_tree(shape=(30, 176, 256))
    image = sitk.GetImageFromArray(volume.voxels.astype(np.float32))

    def ours():
        return interslice.segment_vessels(volume, device=options.device)

    def peer():
        return sitk.ObjectnessMeasure(sitk.SmoothingRecursiveGaussian(image, 1), objectDimension=1)

    score, times = jaccard(ours(), truth), in_turns(ours, peer, rounds=11)
    work, name = "Automatic mode 256 x 176 x 30", "SimpleITK Gaussian and objectness"
    yield Row(work, name, *times, 1, 0.4, f"Jaccard {score:.3f}", score > 0.5)
