"""Merges structures into one label volume, the same way for the window and for scripts."""

from collections.abc import Mapping, Sequence

import numpy as np

from interslice.grid import Grid
from interslice.planes import Masks, Solid, cropped_union
from interslice.volume import Volume


def merge(grid: Grid, solids: Mapping[int, Solid], first: Sequence[int] = ()) -> Volume:
    """Paint each label's keys and filled slices.

    Where labels meet, those in `first` win, in that order. Then a drawn voxel beats a filled one,
    and then the smaller structure wins, so that one lying inside another survives.
    """

    def size(label: int) -> tuple[int, int]:
        return sum(mask.area for mask in solids[label].masks.values()), label

    voxels = np.zeros(grid.shape, np.min_scalar_type(max(solids, default=0)))
    largest_first = sorted(solids, key=size, reverse=True)
    layers = [(label, solids[label].fills) for label in largest_first]
    layers += [(label, solids[label].keys) for label in largest_first]
    for label, masks in layers + [(label, solids[label].masks) for label in reversed(first)]:
        box, inside = cropped_union(masks)
        voxels[box][inside] = label
    return Volume(voxels, grid=grid)


def shared_voxels(grid: Grid, structures: list[Masks]) -> int:
    """How many voxels belong to more than one structure."""
    if len(structures) < 2:
        return 0
    owners = np.zeros(grid.shape, np.uint8)
    for masks in structures:
        box, inside = cropped_union(masks)
        owners[box] = np.minimum(owners[box] + inside, 2)
    return sum(int(np.count_nonzero(each == 2)) for each in owners)
