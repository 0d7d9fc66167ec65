"""Merges structures into one label volume, the same way for the window and for scripts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from interslice.grid import Axis, Grid
from interslice.masks import box_around
from interslice.planes import Masks, Solid, across
from interslice.volume import Volume


def merge(grid: Grid, solids: Mapping[int, Solid], first: Sequence[int] = ()) -> Volume:
    """Paint each label's keys and filled slices.

    Where labels meet, those in `first` win, in that order. Then a drawn voxel beats a filled one,
    and then the smaller structure wins, so that one lying inside another survives.
    """

    def size(label: int) -> tuple[int, int]:
        return sum(mask.area for mask in solids[label].masks.values()), label

    voxels = np.zeros(grid.shape, np.min_scalar_type(max(solids, default=0)))
    stacks = {axis: axis.slices(voxels) for axis in Axis}
    largest_first = sorted(solids, key=size, reverse=True)
    layers = [(label, solids[label].fills) for label in largest_first]
    layers += [(label, solids[label].keys) for label in largest_first]
    for label, masks in layers + [(label, solids[label].masks) for label in reversed(first)]:
        for plane, mask in masks.items():
            np.copyto(stacks[plane.axis][plane.slice, *mask.box.index], label, where=mask.pixels())
    return Volume(voxels, grid=grid)


def shared_voxels(structures: list[Masks]) -> int:
    """How many voxels belong to more than one structure."""
    if len(structures) < 2:
        return 0
    by_slice = defaultdict(list)
    for masks in structures:
        for plane, mask in across(Axis.K, masks).items():
            by_slice[plane].append(mask)
    shared = 0
    for together in by_slice.values():
        box = box_around(together)
        once, again = np.zeros((2, *box.shape), bool)
        for mask in together:
            again |= once & (pixels := mask.within(box))
            once |= pixels
        shared += int(np.count_nonzero(again))
    return shared
