"""Lets refit.py score the default preset of segment_vessels under any parameters.

Cases are laid out and scored as in vessel_accuracy.py.

Cases form one data set if their case.json names the same `source_repo`. Generated cases have none,
and form one if their folders' names start with the same word, as torus_r1 and torus_r3 do.
"""

import numpy as np
from fitting.search import Case
from vessel_accuracy import read_case

from angiograms import jaccard
from interslice.device import get_runtime
from interslice.progress import run_steps
from interslice.vessels.options import DEFAULT_SENSITIVITY, VesselOptions
from interslice.vessels.parameters import VesselParameters
from interslice.vessels.roi import NoVesselsError
from interslice.vessels.search import search

DEFAULTS = VesselParameters()


def load(folder):
    """Return the `Case` in a folder, or None if it has no labels for its vessels."""
    scan = read_case(folder)
    if not scan or not (scan.truth & scan.scored).any():
        return None
    image, mask, scored, truth = scan.image, scan.mask, scan.scored, scan.truth[scan.scored]

    def score(parameters):
        options = VesselOptions(
            seeds=(tuple(scan.like),) if scan.like else (), parameters=parameters
        )
        try:
            solver = run_steps(search(get_runtime(None), image, options, mask, None))
        except NoVesselsError:
            return 0.0
        vessels = np.zeros(image.shape, bool)
        vessels.ravel()[solver.solve(DEFAULT_SENSITIVITY).indices] = True
        return jaccard(vessels[scored], truth)

    return Case(folder.name, scan.description.get("source_repo", folder.name.split("_")[0]), score)
