"""Merges structures into one label volume, the same way for the window and for scripts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.masks.slice_mask import SliceMask, box_around
from interslice.masks.stack import Masks, Plane, Solid, across, voxel_count

SMALLEST = "smallest"
"""The order in which a drawn voxel beats a filled one, and then the smaller structure wins."""
_RIM_SHARE = 0.25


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
    return sum(mask.area for _, mask in _shared(structures))


def _shared(structures: list[Masks]) -> Iterator[tuple[Plane, SliceMask]]:
    by_slice = defaultdict(list)
    for masks in structures if len(structures) > 1 else ():
        for plane, mask in across(Axis.K, masks).items():
            by_slice[plane].append(mask)
    for plane, together in by_slice.items():
        box = box_around(together)
        once, again = np.zeros((2, *box.shape), bool)
        for mask in together:
            again |= once & (pixels := mask.within(box))
            once |= pixels
        yield plane, SliceMask.of(again, box.top, box.left)


def are_neighbours(solids: Collection[Solid]) -> bool:
    """Whether they overlap only at their rims, and never where two were drawn."""
    if shared_voxels([each.keys for each in solids]):
        return False
    every = [across(Axis.K, each.masks) for each in solids]
    shared = dict(_shared(every))
    return all(
        sum(_common(mask, shared[at]) for at, mask in masks.items() if at in shared)
        <= _RIM_SHARE * voxel_count(masks)
        for masks in every
    )


def _common(first: SliceMask, second: SliceMask) -> float:
    return first.dice(second) * (first.area + second.area) / 2


MAX_LABEL = 2**31 - 1


MAX_LABELS = 1000
