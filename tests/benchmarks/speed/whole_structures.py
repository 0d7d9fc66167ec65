"""Makes each case's largest structure from one curve or three, against ITK from every 8th slice."""

import numpy as np
from sparse_keys import load_case, thinned
from speed.fills import GAP, generate_cases, prepare_itk
from speed.timing import Row, in_turns

import interslice
from interslice.device import get_runtime
from interslice.image.grid import Axis
from interslice.interpolation.fill import read_structures
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.masks.slice_mask import dice
from interslice.masks.stack import SliceIndex
from interslice.model.fill_marks import FillMarks
from interslice.model.fill_options import FillOptions
from interslice.progress import run_steps

_DRAWINGS = {"one curve": (Axis.K,), "three crossing curves": tuple(Axis)}


def prepare_ours(registration, truth, axes):
    """Return a function that fills from one slice across each axis, through the middle."""
    voxels, grid, keys = np.argwhere(truth), registration.volume.grid, np.zeros_like(truth)
    middle = voxels[np.linalg.norm(voxels - voxels.mean(axis=0), axis=1).argmin()].tolist()
    planes = frozenset(SliceIndex(axis, middle[axis.dimension]) for axis in axes)
    for axis, number in planes:
        axis.slices(keys)[number] = axis.slices(truth)[number]

    def fill():
        labels, marks = interslice.Volume(keys, grid=grid), FillMarks(planes, extend=True)
        structures = read_structures(labels, grid, None, FillOptions(), marks)
        return run_steps(fill_structures(registration, structures)).voxels

    return fill


def measure(device, volume, labels):
    """Return the seconds and the Dice of ITK, and of ours for each drawing once registered."""
    largest = np.bincount(labels[labels > 0].astype(int)).argmax()
    truth = (labels == largest).astype(np.uint8)
    registration = Registration(get_runtime(device), volume)
    ours = [prepare_ours(registration, truth, axes) for axes in _DRAWINGS.values()]
    works = prepare_itk(thinned(truth, GAP)[0]), *ours
    return in_turns(*works, rounds=3), [dice(work() > 0, truth > 0) for work in works]


def rows(options):
    cases = map(load_case, options.cases) if options.cases else generate_cases()
    times, scores = zip(*(measure(options.device, *case) for case in cases), strict=True)
    peer = f"ITK's interpolator, from every {GAP}th slice"
    count, times, scores = len(times), np.sum(times, 0), np.mean(scores, 0)
    for n, drawing in enumerate(_DRAWINGS, 1):
        work = f"Make {count} whole structures, each from {drawing}, registered"
        note = f"Dice {scores[n]:.3f} against {scores[0]:.3f}"
        yield Row(work, peer, times[n], times[0], None, 0.5, note)
