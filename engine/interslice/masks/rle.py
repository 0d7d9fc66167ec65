"""Voxels as runs along i, each a row of i, j, k and a length."""

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice.errors import InputError
from interslice.image.grid import Grid
from interslice.image.volume import Volume
from interslice.masks.placement import reorient_to_grid
from interslice.masks.stack import MaskStack, from_indices


def encode_runs(masks: MaskStack) -> NDArray[np.intp]:
    """`masks` lie across k."""
    runs = [np.zeros((0, 4), np.intp)]
    for plane, mask in sorted(masks.items()):
        rows, changes = np.nonzero(np.diff(np.pad(mask.pixels(), ((0, 0), (1, 1)))))
        i, j, lengths = changes[::2], rows[::2], changes[1::2] - changes[::2]
        columns = i + mask.box.left, j + mask.box.top, np.full_like(i, plane.slice), lengths
        runs.append(np.column_stack(columns))
    return np.vstack(runs)


def decode_runs(runs: Float64Array, affine: Float64Array, grid: Grid) -> MaskStack:
    """Put runs on `grid`. `affine` takes their own points to space."""
    if (runs % 1).any() or runs[:, 3].min() < 1:
        raise InputError("A run of voxels is four whole numbers, and its length at least 1.")
    corner = runs[:, :3].min(axis=0)
    (i, j, k), lengths = (runs[:, :3] - corner).astype(np.intp).T, runs[:, 3].astype(np.intp)
    shape = int(k.max()) + 1, int(j.max()) + 1, int((i + lengths).max())
    if any(side > count for side, count in zip(sorted(shape), sorted(grid.shape), strict=True)):
        raise InputError("The voxels reach outside the image. Were they found on another one?")
    inside = np.zeros(shape, bool)
    for at, row, start, stop in zip(
        *(each.tolist() for each in (k, j, i, i + lengths)), strict=True
    ):
        inside[at, row, start:stop] = True
    own = affine.copy()
    own[:, 3] = affine @ [*corner, 1]
    on_grid = reorient_to_grid(Volume(inside, grid=Grid(shape, own)), grid, "saved voxels")
    return from_indices(np.flatnonzero(on_grid), grid)
