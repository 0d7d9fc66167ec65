"""Counts the curves that a user needs to reach Dice 0.95, with three ways of working.

The user draws a structure's first and last slice, then one more at a time, always exactly as the
reference has it. Dice is over the whole structure.

    python tests/benchmarks/simulated_user.py CASE...

It needs the extra `benchmark`.
"""

import sys
from dataclasses import replace
from functools import cache
from itertools import pairwise, starmap
from pathlib import Path

import itk
import numpy as np
from scipy import ndimage
from sparse_keys import MIN_SLICES, load_case

from interslice.device import get_runtime
from interslice.image.grid import Axis
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
from interslice.masks.labelmap import merge_labels
from interslice.masks.slice_mask import SliceMask, dice
from interslice.masks.stack import SliceIndex, StructureMask
from interslice.model.structure import Structure

GOAL = 0.95


def middle_of_longest_gap(drawn):
    first, last = max(pairwise(sorted(drawn)), key=lambda pair: pair[1] - pair[0])
    return (first + last) // 2


def count_curves_with_interslice(registration, truth, ends, follows_suggestion):
    structure, drawn = Structure(1, ""), list(ends)
    while True:
        masks = {SliceIndex(Axis.K, n): SliceMask.from_pixels(truth[n]) for n in drawn}
        keys = {plane: mask for plane, mask in masks.items() if mask.area}
        structure = replace(structure, keys=keys, ends=frozenset(masks) - set(keys)).with_gaps(
            registration.volume.grid
        )
        for gap in structure.unfilled_gaps():
            structure = structure.with_filled_slices(filter(None, fill_gap(registration, gap)))
        result = merge_labels(registration.volume.grid, {1: StructureMask(keys, structure.fills)})
        if dice(result.voxels > 0, truth) >= GOAL:
            return len(drawn)
        following = structure.suggestion.slice if follows_suggestion else None
        drawn.append(middle_of_longest_gap(drawn) if following is None else following)


def count_curves_with_itk(truth):
    """Count the curves that ITK's interpolator needs, always halving the longest gap.

    It is run gap by gap, since it does not take neighbouring drawn slices for keys,
    and paints on them.
    """
    truth = np.pad(truth[ndimage.find_objects(truth.astype(np.uint8))[0]], [(0, 0), (4, 4), (4, 4)])

    @cache
    def interpolate(first, last):
        keys = truth[first : last + 1].astype(np.int16)
        keys[1:-1] = 0
        if last - first == 1:
            return keys[1:]
        result = itk.morphological_contour_interpolator(itk.image_from_array(keys), axis=2)
        return itk.array_from_image(result)[1:]

    drawn = [0, len(truth) - 1]
    while True:
        result = np.concatenate([truth[:1], *starmap(interpolate, pairwise(sorted(drawn)))])
        if dice(result > 0, truth) >= GOAL:
            return len(drawn)
        drawn.append(middle_of_longest_gap(drawn))


def measure(case):
    """Return the means over a case's structures: its slices, and the curves needed each way."""
    image, labels = load_case(case)
    registration, rows = Registration(get_runtime(None), image), []
    for label in np.unique(labels[labels > 0]):
        truth = labels == label
        present = np.flatnonzero(truth.any(axis=(1, 2))).tolist()
        if len(present) >= MIN_SLICES:
            ends = present[0], present[-1]
            ours = [
                count_curves_with_interslice(registration, truth, ends, follows)
                for follows in (True, False)
            ]
            rows.append([len(present), *ours, count_curves_with_itk(truth)])
    return np.mean(rows, axis=0)


def show(name, row):
    print(f"{name:32}", *(f"{value:10.2f}" for value in row), flush=True)


def main():
    print(f"{'case':32}", *(f"{title:>10}" for title in ("slices", "suggested", "halving", "ITK")))
    table = []
    for case in map(Path, sys.argv[1:]):
        table.append(measure(case))
        show(case.name, table[-1])
    means = np.mean(table, axis=0)
    show("mean", means)
    show("as a fraction of ITK's", means / means[-1])


if __name__ == "__main__":
    main()
