"""Tells key slices from a label that is already whole, even if that is in several pieces."""

import math

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.image.grid import Axis, Grid

# These judge how a file was drawn, and play no part in the fill. A run is some consecutive slices
# that hold the label, and its faces are its first and last slice.
_THIN_SLICES = 2  # A run of up to this many slices is always taken for keys.
# A face is cut off flat if it has this fraction of the run's largest slice. A whole piece tapers.
_SLAB_FACE_FRACTION, _THIN_FACE_FRACTION = 0.5, 0.8
_MIN_KEYED_FRACTION = 0.25  # Of the sum of the runs' largest slices.


def has_unfilled_gaps(inside: BoolArray, axis: Axis, grid: Grid, is_named: bool = False) -> bool:
    """Return whether a fair part of a label lies beside gaps that are cut off flat on both sides.

    A run of slices counts as keys if it is thin, or a slab that is twice as wide as it is thick.
    A thin run may have one more slice if it does not taper, or if the axis `is_named` by the user.
    """
    areas = np.array([np.count_nonzero(pixels) for pixels in axis.slices(inside)])
    edges = np.flatnonzero(np.diff(areas > 0, prepend=False, append=False))
    runs = [areas[start:stop] for start, stop in edges.reshape(-1, 2)]
    pixel_area = math.prod(grid.pixel_size(axis))

    def is_cut(run: NDArray[np.intp], face: int) -> bool:
        if len(run) <= _THIN_SLICES + 1 and (is_named or face >= _THIN_FACE_FRACTION * run.max()):
            return True
        is_slab = len(run) * grid.step(axis) < math.sqrt(face * pixel_area / math.pi)
        return len(run) <= _THIN_SLICES or (is_slab and face >= _SLAB_FACE_FRACTION * run.max())

    is_keyed = np.zeros(len(runs), bool)
    for n in range(len(runs) - 1):
        is_keyed[n : n + 2] |= is_cut(runs[n], runs[n][-1]) and is_cut(runs[n + 1], runs[n + 1][0])
    sizes = np.array([run.max() for run in runs])
    return bool(is_keyed.any() and sizes[is_keyed].sum() >= _MIN_KEYED_FRACTION * sizes.sum())
