"""Boxes of voxels, as indices into a volume."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray

Index = tuple[slice, ...]


def whole(shape: Sequence[int]) -> Index:
    return tuple(slice(0, count) for count in shape)


def grown(box: Index, margin: int | Sequence[int], shape: Sequence[int]) -> Index:
    margins = np.broadcast_to(margin, len(box)).tolist()
    return tuple(
        slice(max(side.start - room, 0), min(side.stop + room, count))
        for side, room, count in zip(box, margins, shape, strict=True)
    )


def moved(box: Index, by: Index, sign: int = 1) -> Index:
    """`box`, which counts from the corner of `by`, counted from 0. A `sign` of -1 goes back."""
    return tuple(
        slice(side.start + sign * corner.start, side.stop + sign * corner.start)
        for side, corner in zip(box, by, strict=True)
    )


def flat_indices(
    points: Sequence[NDArray[np.intp]], box: Index, shape: Sequence[int]
) -> NDArray[np.intp]:
    """Where `points`, which count from the corner of `box`, lie in a volume of `shape`."""
    shifted = [each + side.start for each, side in zip(points, box, strict=True)]
    return np.asarray(np.ravel_multi_index(shifted, shape))


def bounds(flags: BoolArray) -> tuple[slice, ...] | None:
    """The box around what is true in a volume, as an index."""
    rows = np.asarray(flags.any(axis=2))
    sides = [np.flatnonzero(each) for each in (rows.any(1), rows.any(0), flags.any(axis=(0, 1)))]
    return tuple(slice(int(each[0]), int(each[-1]) + 1) for each in sides) if rows.any() else None
