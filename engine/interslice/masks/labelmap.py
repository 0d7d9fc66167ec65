"""Merges structures into one label volume, the same way for the window and for scripts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.masks.slice_mask import SliceMask, box_around
from interslice.masks.stack import MaskStack, SliceIndex, StructureMask, reslice, voxel_count

SMALLEST = "smallest"
"""The order in which a drawn voxel beats a filled one, and then the smaller structure wins."""
_RIM_SHARE = 0.25


def merge_labels(
    grid: Grid, structure_masks: Mapping[int, StructureMask], first: Sequence[int] = ()
) -> Volume:
    """Paint each label's keys and filled slices.

    Where labels meet, those in `first` win, in that order. Then a drawn voxel beats a filled one,
    and then the smaller structure wins, so that one lying inside another survives.
    """

    def size(label: int) -> tuple[int, int]:
        return sum(mask.area for mask in structure_masks[label].masks.values()), label

    voxels = np.zeros(grid.shape, np.min_scalar_type(max(structure_masks, default=0)))
    stacks = {axis: axis.slices(voxels) for axis in Axis}
    largest_first = sorted(structure_masks, key=size, reverse=True)
    layers = [(label, structure_masks[label].fills) for label in largest_first]
    layers += [(label, structure_masks[label].keys) for label in largest_first]
    for label, masks in layers + [
        (label, structure_masks[label].masks) for label in reversed(first)
    ]:
        for plane, mask in masks.items():
            np.copyto(stacks[plane.axis][plane.slice, *mask.box], label, where=mask.pixels())
    return Volume(voxels, grid=grid)


def count_shared_voxels(structures: list[MaskStack]) -> int:
    """How many voxels belong to more than one structure."""
    return sum(mask.area for _, mask in _shared(structures))


def _shared(structures: list[MaskStack]) -> Iterator[tuple[SliceIndex, SliceMask]]:
    by_slice = defaultdict(list)
    for masks in structures if len(structures) > 1 else ():
        for plane, mask in reslice(Axis.K, masks).items():
            by_slice[plane].append(mask)
    for plane, together in by_slice.items():
        box = box_around(together)
        once, again = np.zeros((2, *box.shape), bool)
        for mask in together:
            again |= once & (pixels := mask.within(box))
            once |= pixels
        yield plane, SliceMask.of(again, box.top, box.left)


def are_neighbours(structure_masks: Collection[StructureMask]) -> bool:
    """Whether they overlap only at their rims, and never where two were drawn."""
    if count_shared_voxels([each.keys for each in structure_masks]):
        return False
    every = [reslice(Axis.K, each.masks) for each in structure_masks]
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
