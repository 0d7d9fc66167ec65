"""Run-length encoding of masks. A run lies along i, and is a row of i, j, k and its length."""

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice.errors import InputError
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.masks.placement import place_exactly
from interslice.masks.stack import MaskStack, from_array


def encode_runs(masks: MaskStack) -> NDArray[np.intp]:
    """Return the runs of masks that lie across k, sorted by k, then j, then i."""
    runs = [np.zeros((0, 4), np.intp)]
    for plane, mask in sorted(masks.items()):
        rows, changes = np.nonzero(np.diff(np.pad(mask.pixels(), ((0, 0), (1, 1)))))
        i, j, lengths = changes[::2], rows[::2], changes[1::2] - changes[::2]
        columns = i + mask.box.left, j + mask.box.top, np.full_like(i, plane.slice), lengths
        runs.append(np.column_stack(columns))
    return np.vstack(runs)


def decode_runs(runs: Float64Array, affine: Float64Array, grid: Grid) -> MaskStack:
    """Place runs on `grid`, as slices across k. `affine` takes their points to RAS millimetres."""
    if (runs % 1).any() or runs[:, 3].min() < 1:
        raise InputError("A run of voxels is four whole numbers, and its length at least 1.")
    corner = runs[:, :3].min(axis=0)
    (i, j, k), lengths = (runs[:, :3] - corner).astype(np.intp).T, runs[:, 3].astype(np.intp)
    shape = int(k.max()) + 1, int(j.max()) + 1, int((i + lengths).max())
    # This comes before the array is made, since a damaged file could ask for any size.
    if any(side > count for side, count in zip(sorted(shape), sorted(grid.shape), strict=True)):
        raise InputError("The voxels reach outside the image. Were they found on another one?")
    inside = np.zeros(shape, np.uint8)
    columns = k.tolist(), j.tolist(), i.tolist(), (i + lengths).tolist()
    for number, row, start, stop in zip(*columns, strict=True):
        inside[number, row, start:stop] = 1
    cropped_affine = affine.copy()
    cropped_affine[:, 3] = affine @ [*corner, 1]
    cropped = Volume(inside, grid=Grid(shape, cropped_affine))
    box, voxels, _ = place_exactly(cropped, grid, "saved voxels")
    return from_array(box, voxels.view(bool), Axis.K)
