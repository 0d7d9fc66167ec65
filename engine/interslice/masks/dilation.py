"""Growing and shrinking sets of voxels by shifts, which is many times faster than by SciPy."""

from collections.abc import Iterable

import numpy as np

from interslice._typing import BoolArray


def dilate(flags: BoolArray, steps: int = 1, axes: Iterable[int] = (0, 1, 2)) -> BoolArray:
    """Each step reaches one voxel further along each of `axes`."""
    for axis in steps * tuple(axes):
        before, flags = np.moveaxis(flags, axis, 0), flags.copy()
        after = np.moveaxis(flags, axis, 0)
        after[1:] |= before[:-1]
        after[:-1] |= before[1:]
    return flags


def erode(flags: BoolArray, steps: int = 1, axes: Iterable[int] = (0, 1, 2)) -> BoolArray:
    return ~dilate(~flags, steps, axes)
