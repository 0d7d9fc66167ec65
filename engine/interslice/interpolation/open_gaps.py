"""Tells a label that is already whole, though it may be in pieces, from key slices."""

import math

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.image.grid import Axis, Grid

_THIN_SLICES = 2
# Of a run's largest slice. A piece that is whole ends in smaller ones.
_CUT_SHARE, _LEVEL_SHARE = 0.5, 0.8
_LEAST_KEYED = 0.25


def has_open_gaps(inside: BoolArray, axis: Axis, grid: Grid, is_named: bool = False) -> bool:
    """Whether a fair part of it lies beside gaps that are cut off flat on both sides.

    A run of slices counts as keys if it is thin, or a slab that is twice as wide as it is thick.
    A thin run may have one more slice if it does not taper, or if the axis `is_named` by the user.
    """
    areas = np.array([np.count_nonzero(each) for each in axis.slices(inside)])
    edges = np.flatnonzero(np.diff(areas > 0, prepend=False, append=False))
    runs = [areas[start:stop] for start, stop in edges.reshape(-1, 2)]
    pixel = math.prod(grid.pixel_size(axis))

    def is_cut(run: NDArray[np.intp], face: int) -> bool:
        if len(run) <= _THIN_SLICES + 1 and (is_named or face >= _LEVEL_SHARE * run.max()):
            return True
        is_slab = len(run) * grid.step(axis) < math.sqrt(face * pixel / math.pi)
        return len(run) <= _THIN_SLICES or (is_slab and face >= _CUT_SHARE * run.max())

    is_keyed = np.zeros(len(runs), bool)
    for n in range(len(runs) - 1):
        is_keyed[n : n + 2] |= is_cut(runs[n], runs[n][-1]) and is_cut(runs[n + 1], runs[n + 1][0])
    sizes = np.array([run.max() for run in runs])
    return bool(is_keyed.any() and sizes[is_keyed].sum() >= _LEAST_KEYED * sizes.sum())
