"""Boxes of voxels, as indices into a volume."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Index = tuple[slice, ...]

_TILE_VOXELS = 2_000_000
_LEAST_TILE_SIDE = 48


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


class Tile(NamedTuple):
    """`own` is the tile's share of a volume, and `outer` adds what its filters look at."""

    own: Index
    outer: Index

    @property
    def inner(self) -> Index:
        """`own`, within `outer`."""
        return moved(self.own, self.outer, -1)


def tiles(shape: Sequence[int], reach: int) -> list[Tile]:
    """Bundles of whole rows, which bound the memory that a device needs and the wait to cancel."""
    longest = max(math.isqrt(_TILE_VOXELS // shape[2]), _LEAST_TILE_SIDE)
    spans = [_spans(count, longest, reach) for count in shape[:2]]
    row = slice(0, shape[2])
    return [Tile((z[0], y[0], row), (z[1], y[1], row)) for z, y in product(*spans)]


def _spans(count: int, longest: int, reach: int) -> list[tuple[slice, slice]]:
    """Own and outer spans. The outer are all as long, so that one tile's memory suits the next."""
    step = math.ceil(count / math.ceil(count / longest))
    size, spans = min(step + 2 * reach, count), []
    for start in range(0, count, step):
        outer = min(max(start - reach, 0), count - size)
        spans.append((slice(start, min(start + step, count)), slice(outer, outer + size)))
    return spans
