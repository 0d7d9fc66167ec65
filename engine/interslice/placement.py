"""Puts a label volume on the grid of the image that it was drawn on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.grid import Grid
from interslice.volume import Volume

_LATTICE_TOLERANCE = 0.25  # Voxels.
_ROUNDING_MM = 0.0006
_LARGEST_ROUNDING = 0.003  # Of a step.


def placed(labels: Volume, grid: Grid, noun: str) -> NDArray[Any]:
    """The voxels on `grid`. Their own may be flipped, transposed or cropped. `noun` is plural."""
    to_image = (np.linalg.inv(grid.affine) @ labels.affine)[[2, 1, 0]][:, [2, 1, 0, 3]]
    turn = np.round(to_image[:, :3])
    corners = np.array(list(np.ndindex(2, 2, 2))) * (np.array(labels.shape) - 1)
    shift = np.round(to_image[:, 3])
    drift = to_image[:, :3] - turn
    # Steps that a header gives to three decimals add up to a drift that is not real.
    rounding = min(_ROUNDING_MM / min(grid.spacing), _LARGEST_ROUNDING)
    error = corners @ np.where(np.abs(drift) > rounding, drift, 0).T + to_image[:, 3] - shift
    if not np.array_equal(turn @ turn.T, np.eye(3)) or np.abs(error).max() > _LATTICE_TOLERANCE:
        raise InputError(
            f"The {noun} do not line up with the image's voxels: their spacing, direction or "
            "origin differs. Save them with the geometry of this image."
        )
    turned = labels.voxels.transpose(np.abs(turn).argmax(axis=1))
    turned = np.flip(turned, tuple(np.flatnonzero(turn.sum(axis=1) < 0)))
    start = (corners @ turn.T + shift).min(axis=0).astype(int)
    if turned.shape == grid.shape and not start.any():
        return turned
    low = np.clip(start, 0, grid.shape)
    high = np.clip(start + turned.shape, low, grid.shape)
    overlap = turned[tuple(map(slice, low - start, high - start))]
    if np.count_nonzero(overlap) < np.count_nonzero(turned):
        raise InputError(f"The {noun} reach outside the image. Were they drawn on another one?")
    on_grid = np.zeros(grid.shape, turned.dtype)
    on_grid[tuple(map(slice, low, high))] = overlap
    return on_grid
