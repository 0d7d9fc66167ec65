"""Lets refit.py score the default preset of segment_vessels under any parameters.

Cases are laid out and scored as in vessel_accuracy.py, with one difference that makes a fit take
minutes and not hours: a scan of more than `MAX_VOXELS` is cut to a fixed box around the middle of
its labels. Its score then differs from that of the whole scan.

Cases form one data set if their case.json names the same `source_repo`. Generated cases have none,
and form one if their folders' names start with the same word, as torus_r1 and torus_r3 do.
"""

import math

import numpy as np
from fitting.search import Case
from vessel_accuracy import read_case

from angiograms import jaccard
from interslice import Volume
from interslice.device import get_runtime
from interslice.image.box import Box
from interslice.progress import run_steps
from interslice.vessels.options import DEFAULT_SENSITIVITY, VesselOptions
from interslice.vessels.parameters import VesselParameters
from interslice.vessels.roi import NoVesselsError
from interslice.vessels.search import search
from interslice.vessels.seed_range import learn_intensity_range

DEFAULTS = VesselParameters()
MAX_VOXELS = 600_000


def choose_crop(truth):
    """Return a box of at most `MAX_VOXELS` around the middle of a mask. Long sides shrink first."""
    shape = list(truth.shape)
    while math.prod(shape) > MAX_VOXELS:
        shape[np.argmax(shape)] -= 1
    labels = Box.around(truth)
    start = (np.add(labels.start, labels.stop) - shape) // 2
    start = np.clip(start, 0, np.subtract(truth.shape, shape))
    return Box.between(start, start + shape)


def load(folder):
    """Return the `Case` in a folder, or None if it has no labels for its vessels."""
    scan = read_case(folder)
    if not scan or not (scan.truth & scan.scored).any():
        return None
    crop = choose_crop(scan.truth & scan.scored)
    image = Volume(np.ascontiguousarray(scan.image.voxels[crop]), scan.image.spacing)
    mask, scored = None if scan.mask is None else scan.mask[crop], scan.scored[crop]
    truth = scan.truth[crop][scored]

    def score(parameters):
        intensity_range = None
        if scan.like:  # The voxel may lie outside the crop, so the whole scan gives the range.
            intensity_range = learn_intensity_range(scan.image, scan.like, False, parameters.seed)
        options = VesselOptions(intensity_range=intensity_range, parameters=parameters)
        try:
            solver = run_steps(search(get_runtime(None), image, options, mask, None))
        except NoVesselsError:
            return 0.0
        vessels = np.zeros(image.shape, bool)
        vessels.ravel()[solver.solve(DEFAULT_SENSITIVITY).indices] = True
        return jaccard(vessels[scored], truth)

    return Case(folder.name, scan.description.get("source_repo", folder.name.split("_")[0]), score)
