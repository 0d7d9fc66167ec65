"""Cuts a volume into tiles, which bound the memory that a device needs and the wait to cancel."""

import math
from collections.abc import Sequence
from itertools import product

from interslice.chunks import Chunk
from interslice.image.box import Box
from interslice_kernels.runtime import Runtime

_TILE_VOXELS, _TILE_SHARE = (600_000, 3_000_000), 1 / 45  # Memory follows the volume within these.
_CHANNELS = 6  # Of a tensor, which is the largest buffer.
_LEAST_STEP = 8
_ROW_COST = 24  # What starting a row takes, in voxels.


def tiles(runtime: Runtime, shape: Sequence[int], reach: int, share: float = 1) -> list[Chunk]:
    """The cut that repeats the least work. With an even `reach`, every box starts evenly.

    Tiles take up to a `share` of their usual size.
    """

    most = share * min(max(_TILE_SHARE * math.prod(shape), _TILE_VOXELS[0]), _TILE_VOXELS[1])

    def cost(cuts: tuple[list[tuple[slice, slice]], ...]) -> tuple[float, int]:
        z, y, x = (each[0][1].stop for each in cuts)
        excess = max(z * y * x / most, _CHANNELS * z / max(runtime.room(y, x), 0.1), 1)
        return excess, math.prod(map(len, cuts)) * z * y * (x + _ROW_COST)

    best = min(product(*(_cuts(count, reach) for count in shape)), key=cost)
    return [Chunk(*map(Box, zip(*spans, strict=True))) for spans in product(*best)]


def _cuts(count: int, reach: int) -> list[list[tuple[slice, slice]]]:
    """Ways to cut one axis into own and outer spans, each with a third more than the last.

    The outer spans are about as long, so that one tile's memory suits the next.
    """
    cuts, pieces = [], 1
    while pieces == 1 or count / pieces >= _LEAST_STEP:
        step = 2 * math.ceil(count / pieces / 2)
        size, spans = step + min(pieces - 1, 2) * reach, []
        for start in range(0, count, step):
            outer = max(min(start - reach, count + count % 2 - size), 0)
            spans.append(
                (slice(start, min(start + step, count)), slice(outer, min(outer + size, count)))
            )
        cuts.append(spans)
        pieces += math.ceil(pieces / 3)
    return cuts
