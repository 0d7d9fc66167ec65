"""The place of a wall between voxels, which a mask loses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float32Array


@dataclass(frozen=True, eq=False)
class WallDepths:
    """How far voxels lie inside the vessels' wall, by ascending flat index in the scan.

    A depth is in voxels, from -1 to 1, so the wall lies where it passes through 0 between two
    neighbours. Voxels that are not listed, or whose sign is not the mask's, say nothing of it. So
    it needs no change when the mask is edited.
    """

    indices: NDArray[np.intp]
    depths: Float32Array

    def look_up(self, indices: NDArray[np.intp]) -> Float32Array:
        """Return the depth at each flat index, or NaN where none is listed."""
        if not len(self.indices):
            return np.full(indices.shape, np.nan, np.float32)
        at = np.minimum(np.searchsorted(self.indices, indices), len(self.indices) - 1)
        return np.where(self.indices[at] == indices, self.depths[at], np.float32(np.nan))


def unite_walls(walls: Iterable[WallDepths | None]) -> WallDepths | None:
    """Return the wall of all that lies within any of these, or None if there are none."""
    given = [wall for wall in walls if wall]
    if len(given) < 2:
        return next(iter(given), None)
    indices = np.unique(np.concatenate([wall.indices for wall in given]))
    return WallDepths(indices, np.fmax.reduce([wall.look_up(indices) for wall in given]))
