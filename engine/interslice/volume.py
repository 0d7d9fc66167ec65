"""A 3D image or label map, with its place in space."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from interslice.errors import InputError
from interslice.grid import Grid, OnGrid
from interslice.series import Series

MAX_VOXELS = 2**31
_SAMPLE_VOXELS = 500_000


def check_size(shape: Sequence[int]) -> None:
    """Refuse a volume past the limit. Readers call this before they allocate."""
    if math.prod(shape) > MAX_VOXELS:
        size = " x ".join(map(str, shape))
        raise InputError(f"{size} voxels is past the limit of {MAX_VOXELS:,}. Crop it first.")


class Source(NamedTuple):
    """The arguments with which `load` reads a volume again."""

    path: Path
    pick: int = 1
    spacing: Sequence[float] | None = None


class Volume(OnGrid):
    """`voxels` is indexed [k, j, i]; `spacing` is millimetres along (i, j, k).

    Give `spacing` or a whole `grid`. Voxels that are not finite take the lowest finite value.
    `notes` are what the user should know about how it was made; `inverted` says that low values
    are to be shown white. One that was read knows its `source`, its `files`, and its DICOM
    `series` if any.
    """

    source: Source | None = None
    files: tuple[Path, ...] = ()
    series: Series | None = None

    def __init__(
        self,
        voxels: ArrayLike,
        spacing: Sequence[float] | None = None,
        *,
        grid: Grid | None = None,
        notes: Sequence[str] = (),
        inverted: bool = False,
    ) -> None:
        array = np.asarray(voxels)
        if array.ndim != 3 or array.size == 0:
            raise InputError(f"A volume needs three axes, and this has the shape {array.shape}.")
        if array.dtype.kind not in "buif":
            raise InputError(f"Voxels must be real numbers, and these are {array.dtype}.")
        check_size(array.shape)
        if grid is None:
            grid = _upright_grid(array.shape, (1, 1, 1) if spacing is None else spacing)
        elif spacing is not None:
            raise InputError("Give a spacing or a grid, not both.")
        elif grid.shape != array.shape:
            raise InputError(f"The array's shape is {array.shape} and the grid's {grid.shape}.")
        native = np.uint8 if array.dtype == bool else array.dtype.newbyteorder("=")
        self.voxels: NDArray[Any] = _finite(np.ascontiguousarray(array, native))
        self.grid = grid
        self.notes = tuple(notes)
        self.inverted = inverted

    def sample(self) -> NDArray[Any]:
        """An even subset of the voxels, enough for percentiles."""
        stride = math.ceil((self.voxels.size / _SAMPLE_VOXELS) ** (1 / 3))
        return self.voxels[::stride, ::stride, ::stride].ravel()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.voxels, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Volume(shape={self.shape}, dtype={self.voxels.dtype}, spacing={self.spacing})"


def check_is_volume(image: object) -> None:
    if not isinstance(image, Volume):
        raise InputError("The image must be a Volume. Make one with Volume(array, spacing).")


def check_spacing(spacing: Sequence[float]) -> None:
    if np.shape(spacing) != (3,) or not all(0 < step < math.inf for step in spacing):
        raise InputError(f"The spacing must be three positive numbers, not {spacing}.")


def _upright_grid(shape: tuple[int, ...], spacing: Sequence[float]) -> Grid:
    check_spacing(spacing)
    return Grid((shape[0], shape[1], shape[2]), np.diag(np.array([*spacing, 1], np.float64)))


def _finite(voxels: NDArray[Any]) -> NDArray[Any]:
    if voxels.dtype.kind != "f" or (finite := np.isfinite(voxels)).all():
        return voxels
    if not finite.any():
        raise InputError("No voxel holds a number.")
    return np.where(finite, voxels, voxels.min(where=finite, initial=np.inf))
