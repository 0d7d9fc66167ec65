"""Cuts a volume into tiles, which bound the memory that a device needs and the wait to cancel."""

import math
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from interslice._typing import Float32Array
from interslice.chunks import Chunk, chunk_slices
from interslice.image.box import Box
from interslice.vessels.pyramid import Field, Level
from interslice_kernels.runtime import DeviceStack, Runtime

# Within these limits a tile is a fixed fraction of the volume, so that memory follows its size.
_MIN_TILE_VOXELS, _MAX_TILE_VOXELS = 600_000, 3_000_000
_TILE_FRACTION = 1 / 45
_MIN_TILE_SIDE = 8  # Narrower tiles would be nearly all halo.
_ROW_COST = 24  # Starting a row takes a kernel as long as this many voxels.

TENSOR_CHANNELS = 6
"""How many channels the largest buffer has, of a tile whose orientation is estimated."""

_AxisCut = list[tuple[slice, slice]]
"""The own and the outer range of each tile along one axis."""


def split_into_tiles(
    runtime: Runtime, shape: Sequence[int], halo: int, channels: int = 1
) -> list[Chunk]:
    """Cut a volume into the tiles that fit the device and repeat the least work.

    Each has a halo of at least `halo` voxels, and every box starts at even indices. One buffer
    must hold `channels` of a tile.
    """
    size = min(max(_TILE_FRACTION * math.prod(shape), _MIN_TILE_VOXELS), _MAX_TILE_VOXELS)
    max_voxels, even_halo = size, halo + halo % 2

    def cost(cuts: tuple[_AxisCut, ...]) -> tuple[float, int]:
        """Return by what factor the tiles are too large, and then how much work they are."""
        depth, height, width = (cut[0][1].stop for cut in cuts)
        over_buffer = channels * depth / max(runtime.count_planes_per_buffer(height, width), 0.1)
        excess = max(depth * height * width / max_voxels, over_buffer, 1)
        return excess, math.prod(map(len, cuts)) * depth * height * (width + _ROW_COST)

    best = tuple([(slice(0, count), slice(0, count))] for count in shape)
    if cost(best)[0] > 1:
        best = min(product(*(_list_axis_cuts(count, even_halo) for count in shape)), key=cost)
    return [Chunk(*map(Box, zip(*sides, strict=True))) for sides in product(*best)]


def compute_in_tiles(
    runtime: Runtime, shape: Sequence[int], halo: int, compute: Callable[[Box], DeviceStack]
) -> Float32Array:
    """Return a volume that `compute` makes one box at a time, wrong only within `halo` of a cut."""
    volume = np.empty(shape, np.float32)
    for tile in split_into_tiles(runtime, shape, halo):
        volume[tile.own] = runtime.download(compute(tile.outer))[tile.inner]
    return volume


def spread_onto(runtime: Runtime, field: Field, level: Level) -> Float32Array:
    """Return a field's value at every cell of a level."""
    return compute_in_tiles(
        runtime, level.shape, 0, lambda box: field.interpolate(runtime, level, box)
    )


def _list_axis_cuts(count: int, halo: int) -> list[_AxisCut]:
    """Return ways to cut an axis of `count` voxels, each into a third more pieces than the last.

    The outer ranges of a cut are about equally long, so that one tile's memory suits the next.
    """
    cuts, pieces = [], 1
    while pieces == 1 or count / pieces >= _MIN_TILE_SIDE:
        own_length = 2 * math.ceil(count / pieces / 2)
        outer_length, cut = own_length + min(pieces - 1, 2) * halo, []
        for own in chunk_slices(count, own_length):
            start = max(min(own.start - halo, count + count % 2 - outer_length), 0)
            cut.append((own, slice(start, min(start + outer_length, count))))
        cuts.append(cut)
        pieces += math.ceil(pieces / 3)
    return cuts
