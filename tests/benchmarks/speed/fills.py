"""Fills every case from keys on every eighth slice, from a label array to a label array."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import random_walker
from sparse_keys import load_case, mean_dice, thinned
from speed.timing import Row, in_turns, seconds

import interslice
from interslice.device import get_runtime
from interslice.image.grid import Axis
from interslice.interpolation.fill import read_structures
from interslice.interpolation.parameters import GridParameters
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.interpolation.workspace import Workspace
from interslice.model.fill_options import FillOptions
from interslice.progress import run_steps
from phantoms import organs

GAP = 8


def prepare_itk(keys):
    """Return a function that runs ITK's interpolator on the keys."""
    import itk  # It takes many seconds to load.

    image = itk.image_from_array(keys.astype(np.int16))
    return lambda: itk.array_from_image(itk.morphological_contour_interpolator(image, axis=2))


def read_keys(keys, grid):
    return read_structures(interslice.Volume(keys, grid=grid), grid, Axis.K, FillOptions())


def walk(registration, keys):
    """Run the random walker on each gap's crop, seeded inside and outside on its two keys.

    It returns the labels, and the seconds that the walker itself took.
    """
    volume, labels, taken = registration.volume, keys.copy(), 0
    for structure in read_keys(keys, volume.grid):
        for gap in structure.gaps:
            box = Workspace(registration, gap.axis, gap.keys, gap.length, GridParameters()).box
            crop = slice(gap.first, gap.last + 1), *box
            image = ndimage.gaussian_filter(volume.voxels[crop].astype(float), (0, 0.5, 0.5))
            seeds, found = np.zeros(image.shape, np.int8), []
            seeds[[0, -1]] = [2 - key.pixels_in(box) for key in gap.keys.values()]
            spacing = np.divide(volume.spacing[::-1], min(volume.spacing))
            taken += seconds(lambda: found.append(random_walker(image, seeds, spacing=spacing)))  # noqa: B023
            labels[crop][(found[0] == 1) & (labels[crop] == 0)] = structure.label
    return labels, taken


def measure(device, volume, truth):
    """Return the seconds and the Dice of ours when registered, ITK, ours afresh, and the walker."""
    keys, left_out = thinned(truth, GAP)
    registration = Registration(get_runtime(device), volume)

    def ready():
        structures = read_keys(keys, volume.grid)
        return run_steps(fill_structures(registration, structures)).voxels

    def from_nothing():
        return interslice.fill(volume, keys, "k", device=device).voxels

    works = ready, prepare_itk(keys), from_nothing
    times, (walked, walking) = in_turns(*works, rounds=3), walk(registration, keys)
    results = [*(work() for work in works), walked]
    return [*times, walking], [mean_dice(result, truth, left_out) for result in results]


def generate_cases():
    for side, depth, count in (96, 49, 1), (256, 33, 4):
        image, labels = organs(side, depth, count)
        yield interslice.Volume(image), labels


def rows(options):
    cases = map(load_case, options.cases) if options.cases else generate_cases()
    times, scores = zip(*(measure(options.device, *case) for case in cases), strict=True)
    work = f"Fill {len(times)} {'cases' if options.cases else 'generated scans'}"
    times, scores = np.sum(times, 0), np.mean(scores, 0)
    notes = [f"Dice {scores[n]:.3f} against {scores[n + 1]:.3f}" for n in (0, 2)]
    yield Row(f"{work}, registered", "ITK's interpolator", *times[:2], 1.5, 0.5, notes[0])
    yield Row(f"{work}, from nothing", "random walker", *times[2:], 1 / 5, 1 / 20, notes[1])
