"""Scores the fill on one labelled scan under any parameters, for refit.py.

A case is a folder with image.nii.gz and labels.nii.gz. Its optional case.json names its "dataset".
"""

import json
import re
from dataclasses import replace
from functools import cache, lru_cache

from fitting.search import Case
from sparse_keys import load_case, mean_dice, thinned

import interslice
from interslice.device import get_runtime
from interslice.image.grid import Axis
from interslice.interpolation.fill import read_structures
from interslice.interpolation.parameters import DEFAULT_PARAMETERS as DEFAULTS
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.model.fill_options import FillOptions, Method
from interslice.progress import run_steps

# Collections that were scanned and drawn at one clinic count as one data set.
SAME_SOURCE = {
    "CancerData Radiomics Digital Phantom": "Maastro Clinic",
    "TCIA NSCLC-Radiomics LUNG1-001": "Maastro Clinic",
}
# A change to these groups of parameters cannot change a method's voxels, and needs no new fill.
REGION_GROUPS = ["costs", "course", "area", "appearance", "visibility", "score", "refinement"]
UNUSED_GROUPS = {
    Method.REGIONS: ["marks", "paths"],
    Method.PATHS: ["marks", "neighbours", *REGION_GROUPS],
    Method.SHAPE: ["marks", "neighbours", "registration", *REGION_GROUPS],
}


def read_data_set(folder):
    """Return the name of a case's data set, without its citation or the name of a subset."""
    path = folder / "case.json"
    description = json.loads(path.read_text("utf-8")) if path.exists() else {}
    name = re.split(r" \(|,", description.get("dataset", folder.name))[0]
    return SAME_SOURCE.get(name, name)


def load(folder, gap=8, keys=None, method="regions"):
    """Return the case in a folder, or None if it has no structure to score.

    Each structure keeps its ends and every `gap`-th slice, or else so many evenly spaced `keys`.
    The score is the structures' mean Dice over the slices that were left out.
    """
    if not (folder / "labels.nii.gz").exists():
        return None
    image, truth = load_case(folder)
    sparse, left_out = thinned(truth, gap, keys)
    if not left_out:
        return None
    drawn = interslice.Volume(sparse, grid=image.grid)
    structures = read_structures(drawn, image.grid, Axis.K, FillOptions(method))
    unused = {group: getattr(DEFAULTS, group) for group in UNUSED_GROUPS[method]}

    @lru_cache(maxsize=1)
    def register(parameters):
        return Registration(get_runtime(None), image, parameters=parameters)

    @cache
    def score(parameters):
        registration = register(parameters.registration)
        labels = run_steps(fill_structures(registration, structures, parameters))
        registration.runtime.release()  # All the cases stay loaded together.
        return float(mean_dice(labels.voxels, truth, left_out))

    return Case(str(folder), read_data_set(folder), lambda given: score(replace(given, **unused)))
