"""Scores the fill by the marks that it is given, as Dice of the whole structure.

    python tests/benchmarks/marks.py CASE...   # folders with image.nii.gz and labels.nii.gz

docs/accuracy.md describes the protocols. Each structure on 10 or more slices is filled alone.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import ndimage
from sparse_keys import load_case

from interslice.device import get_runtime
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.interpolation.parameters import DEFAULT_PARAMETERS
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.masks.slice_mask import SliceMask, dice
from interslice.masks.stack import SliceIndex
from interslice.model.clicks import Click
from interslice.model.structure import Structure
from interslice.progress import run_steps

MIN_SLICES = 10
PROTOCOLS = "one", "clicks", "cross", "three", "five", "mended", "grid"


class Trial:
    """One reference structure, which can be drawn in many ways and filled."""

    def __init__(self, registration, truth, parameters=DEFAULT_PARAMETERS):
        self.registration, self.truth, self.parameters = registration, truth, parameters
        self.grid = registration.volume.grid
        self.areas = truth.sum(axis=(1, 2))

    def draw(self, is_extended=False, **slices):
        """Return the structure with its reference outline on these slices of each axis."""
        masks = {
            SliceIndex(axis, int(n)): SliceMask.from_pixels(axis.slices(self.truth)[n])
            for axis in Axis
            for n in slices.get(axis, ())
        }
        keys = {plane: mask for plane, mask in masks.items() if mask.area}
        blanks = frozenset(masks.keys() - keys.keys())
        return Structure(1, "", keys=keys, blanks=blanks, is_extended=is_extended)

    def fill(self, structure):
        steps = fill_structures(
            self.registration, [structure.with_gaps(self.grid)], self.parameters
        )
        return run_steps(steps).voxels > 0

    def correct(self, structure, clicks):
        """Add clicks one by one, each where the largest error that is left is deepest."""
        for _ in range(clicks):
            found = self.fill(structure)
            errors = {True: self.truth & ~found, False: found & ~self.truth}
            options = [(*self._deepest(_largest(e)), side) for side, e in errors.items() if e.any()]
            if options:
                _, (k, j, i), is_inside = max(options)
                click = Click(SliceIndex(Axis.K, k), ((i, j),), is_inside)
                structure = replace(structure, clicks=(*structure.clicks, click))
        return structure

    def middle(self, axis=Axis.K):
        """Return the slice nearest the centre, among those within a fifth of the largest area."""
        areas = axis.slices(self.truth).sum(axis=(1, 2))
        (large,) = np.nonzero(5 * areas >= 4 * areas.max())
        centre = np.dot(areas, range(len(areas))) / areas.sum()
        return min(large, key=lambda n: abs(n - centre))

    def spread(self, count):
        """Return so many slices, evenly spaced from the structure's first to its last."""
        (present,) = np.nonzero(self.areas)
        return present[np.linspace(0, len(present) - 1, count).round().astype(int)]

    def centre(self):
        """Return the (k, j, i) nearest the centre, among the voxels of half the greatest depth."""
        box, depths = self._measure_depths(self.truth)
        deep = np.argwhere(2 * depths >= depths.max())
        offsets = (deep - np.argwhere(depths).mean(axis=0)) * self.grid.spacing[::-1]
        return deep[(offsets**2).sum(axis=1).argmin()] + box.start

    def mark(self, protocol):
        """Return the structure as a protocol draws it."""
        if protocol in ("one", "clicks"):
            return self.correct(self.draw(True, k=[self.middle()]), 5 * (protocol == "clicks"))
        if protocol in ("three", "mended"):
            return self.correct(self.draw(k=self.spread(3)), 5 * (protocol == "mended"))
        if protocol == "grid":
            return self.draw(True, k=range(4, len(self.truth), 8))
        k, j, i = self.centre()
        return self.draw(k=[k] if protocol == "cross" else self.spread(3), j=[j], i=[i])

    def score(self, protocol):
        structure = self.mark(protocol)
        return dice(self.fill(structure), self.truth) if structure.keys else 0

    def _measure_depths(self, mask):
        box = Box.around(mask)
        depths = ndimage.distance_transform_edt(np.pad(mask[box], 1), self.grid.spacing[::-1])
        return box, depths[1:-1, 1:-1, 1:-1]

    def _deepest(self, mask):
        box, depths = self._measure_depths(mask)
        deepest = np.argwhere(depths == depths.max()) + box.start
        return depths.max(), deepest[len(deepest) // 2].tolist()


def _largest(mask):
    box, part = Box.around(mask), np.zeros_like(mask)
    parts, _ = ndimage.label(mask[box])
    part[box] = parts == np.bincount(parts[parts > 0]).argmax()
    return part


def make_trials(image, labels, parameters=DEFAULT_PARAMETERS):
    registration = Registration(get_runtime(None), image)
    masks = (labels == label for label in np.unique(labels[labels > 0]))
    trials = (Trial(registration, mask, parameters) for mask in masks)
    return [trial for trial in trials if np.count_nonzero(trial.areas) >= MIN_SLICES]


def print_scores(cases, protocols):
    """Print each case's mean scores, given pairs of its name and its trials, and their means."""
    print(f"{'case':32}", *(f"{protocol:>7}" for protocol in protocols))
    rows = []
    for name, trials in cases:
        rows.append([fmean(trial.score(protocol) for trial in trials) for protocol in protocols])
        print(f"{name:32}", *(f"{score:7.3f}" for score in rows[-1]), flush=True)
    print(f"{'mean':32}", *(f"{score:7.4f}" for score in np.mean(rows, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--protocols", nargs="+", choices=PROTOCOLS, default=PROTOCOLS)
    options = parser.parse_args()
    cases = ((folder.name, make_trials(*load_case(folder))) for folder in options.cases)
    print_scores(cases, options.protocols)
