"""Volumes at a lower resolution. A block that is not known is NaN."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from interslice.vessels.boxes import Index
from interslice_kernels.runtime import Floats

_LEAST_INSIDE = 1 / 64


def halved(volume: NDArray[Any]) -> Floats:
    """The means of blocks of 2 x 2 x 2. An odd voxel at an end is a block of its own."""
    for axis in range(3):
        along = np.moveaxis(volume, axis, 0)
        sums = along[::2].astype(np.float32, order="K")
        sums[: len(along) // 2] += along[1::2]
        sums[len(along) // 2 :] *= 2
        volume = np.moveaxis(sums, 0, axis)
    return np.asarray(volume / 8, np.float32)


def means_inside(sums: Floats, shares: Floats) -> Floats:
    """From block means that count voxels outside as 0, and the share of each block inside."""
    means = sums / np.maximum(shares, _LEAST_INSIDE)
    return np.where(shares >= _LEAST_INSIDE, means, np.float32("nan"))


def median_filtered(blocks: Floats, radii: tuple[int, ...], keeps_slopes: bool) -> Floats:
    """Medians of the known blocks along each axis in turn, which keep edges where they are.

    To keep a slope up to the border, the outermost blocks count for those beyond it.
    """
    for axis, radius in enumerate(radii):
        margins = [(radius * (each == axis),) * 2 for each in range(3)]
        if keeps_slopes:
            padded = np.pad(blocks, margins, "edge")
        else:
            padded = np.pad(blocks, margins, constant_values=np.nan)
        windows = np.sort(sliding_window_view(padded, 2 * radius + 1, axis))
        known = np.count_nonzero(~np.isnan(windows), axis=-1, keepdims=True)
        middle = (np.take_along_axis(windows, n // 2, -1) for n in (known - 1, known))
        blocks = (next(middle) + next(middle))[..., 0] / np.float32(2)
    return blocks


def enlarged(blocks: Floats, factor: int, box: Index) -> Floats:
    """Interpolate, within a `box` of voxels, blocks that are `factor` voxels wide."""
    weights = []
    for axis, side in enumerate(box):
        at = np.clip((np.arange(side.start, side.stop) + 0.5) / factor - 0.5, 0, None)
        at = np.minimum(at, blocks.shape[axis] - 1)
        used = np.arange(int(at[0]), int(np.ceil(at[-1])) + 1)
        weights.append(np.maximum(1 - np.abs(at[:, None] - used), 0).astype(np.float32))
        blocks = blocks[(slice(None),) * axis + (slice(used[0], used[-1] + 1),)]
    along_z, along_y, along_x = weights
    return np.tensordot(along_z, along_y @ (blocks @ along_x.T), 1)
