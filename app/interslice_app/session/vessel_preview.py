"""The vessels as the views show them, before they are accepted."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float64Array
from interslice.image.grid import Grid
from interslice.masks.stack import from_indices
from interslice.model.structure import Structure
from interslice.vessels.result import VesselResult
from interslice.vessels.tree_selection import keep_voxels

KEPT, _DROPPED = 0, -1
"""The labels of the preview's two structures, which no document holds."""

_DROPPED_COLOUR = "#8d99aa"
_SAMPLE_VOXELS = 20_000


@dataclass(frozen=True, eq=False)
class Preview:
    """The vessels on screen.

    `is_kept` has a flag for each voxel `found`, and `kept` has the flagged ones. `structures` are
    those and the dropped ones. `sample` has the (i, j, k) of some kept voxels, once they are final.
    """

    found: VesselResult
    is_kept: BoolArray
    kept: VesselResult
    structures: tuple[Structure, ...]
    sample: Float64Array | None

    @property
    def is_final(self) -> bool:
        """Whether these vessels have stopped growing."""
        return self.found.trees is not None


def make_preview(found: VesselResult, is_kept: BoolArray, colour: str, grid: Grid) -> Preview:
    kept, sample = keep_voxels(found, is_kept, grid.shape), None
    dropped = from_indices(found.indices[~is_kept], grid)
    structures = (
        Structure(KEPT, "", colour, voxels=from_indices(kept.indices, grid), wall=found.wall),
        Structure(_DROPPED, "", _DROPPED_COLOUR, voxels=dropped, wall=found.wall),
    )
    if kept.tree_count:
        sample = to_voxels(kept.indices[:: math.ceil(len(kept.indices) / _SAMPLE_VOXELS)], grid)
    return Preview(found, is_kept, kept, structures, sample)


def to_voxels(indices: NDArray[np.intp], grid: Grid) -> Float64Array:
    """Convert flat indices in the scan to rows of (i, j, k)."""
    return np.column_stack(np.unravel_index(indices, grid.shape)[::-1]).astype(float)
