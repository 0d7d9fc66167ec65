"""Makes voxels of slabs that do not coincide with a grid's slices, and keeps their volume."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice._typing import BoolArray, Float64Array
from interslice.progress import check_cancelled

_TIE = 1e-3  # Slices. A centre on the face between two slabs goes to the lower.
_LEEWAY = 0.01  # Of a piece's volume.
_LEVELS = 17  # Shares that are closer than one of these count as equal.
_Shares = NDArray[np.float32]


class Slab(NamedTuple):
    """`samples` split each pixel into an odd number along each side. Heights are in slices."""

    samples: BoolArray
    low: float
    high: float


def voxelise_slabs(slabs: Iterable[Slab], tilt: Float64Array, slices: range) -> BoolArray:
    """As [slice, y, x] over `slices`. `tilt` is how much higher the slabs lie at each pixel."""
    shares = np.zeros((len(slices), *tilt.shape), np.float32)
    nearest = np.zeros(shares.shape, bool)
    for samples, low, high in slabs:
        check_cancelled()
        side = len(samples) // len(tilt)
        cover = samples.reshape(len(tilt), side, -1, side).mean(axis=(1, 3), dtype=np.float32)
        y, x = np.nonzero(cover)
        lows, has_centre = (
            low + tilt[y, x] - slices.start,
            samples[side // 2 :: side, side // 2 :: side],
        )
        for step in range(math.ceil(high - low) + 1):
            k = np.floor(lows + 0.5).astype(int) + step
            depth = np.minimum(lows + high - low, k + 0.5) - np.maximum(lows, k - 0.5)
            kept = np.flatnonzero((depth > _TIE) & (k >= 0) & (k < len(slices)))
            at, above = (k[kept], y[kept], x[kept]), k[kept] - lows[kept] - _TIE
            shares[at] += cover[at[1:]] * depth[kept]
            nearest[at] |= has_centre[at[1:]] & (above > 0) & (above <= high - low)
    return _with_volume(nearest, shares)


def _with_volume(nearest: BoolArray, shares: _Shares) -> BoolArray:
    """The voxels whose centres are inside, unless those miss a piece's volume.

    Such a piece takes as many voxels as its volume makes, and those that it fills most.
    """
    pieces, _ = ndimage.label(shares > 0)
    for number, box in enumerate(ndimage.find_objects(pieces), 1):
        own = pieces[box] == number
        volume = float(shares[box].sum(where=own, dtype=float))
        if abs(np.count_nonzero(nearest[box] & own) - volume) > max(_LEEWAY * volume, 0.5):
            nearest[box][own] = _fullest(np.where(own, shares[box], 0), round(volume))[own]
    if shares.size and shares.any() and not nearest.any():  # A structure must not vanish.
        nearest.flat[shares.argmax()] = True
    return nearest


def _fullest(shares: _Shares, count: int) -> BoolArray:
    """Among equals the innermost come first, so a flat end keeps the middle of its slice."""
    levels = np.ceil(np.minimum(shares, 1) * (_LEVELS - 1) - _TIE).astype(np.uint8)
    at_least = np.bincount(levels.ravel(), minlength=_LEVELS)[::-1].cumsum()
    level = _LEVELS - 1 - int(np.searchsorted(at_least, count))
    chosen, equals = levels > level, np.nonzero(levels == level)
    depths = np.zeros(len(equals[0]))
    for k in np.unique(equals[0]).tolist():
        here = equals[0] == k
        inward = ndimage.distance_transform_edt(np.pad(levels[k] >= level, 1))[1:-1, 1:-1]
        depths[here] = inward[equals[1][here], equals[2][here]]
    taken = np.argsort(-depths, kind="stable")[: count - np.count_nonzero(chosen)]
    chosen[tuple(each[taken] for each in equals)] = True
    return np.asarray(chosen)
