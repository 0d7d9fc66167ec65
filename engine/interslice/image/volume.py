"""A 3D image or label map, with its place in space."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from interslice.errors import InputError
from interslice.image.colour_code import ColourCode
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import LPS, Grid, OnGrid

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

    Give `spacing` or a whole `grid`, or a SimpleITK image, which brings its own. Voxels that are
    not finite take the lowest finite value, and `missing` marks them.
    `notes` are what the user should know about how it was made; `inverted` says that low values
    are to be shown white. One that was read knows its `source`, its `files`, and its DICOM
    `series` and `modality` if any. If its file `is_colour`, and the colours are few, they give
    a `colour_code`.
    """

    source: Source | None = None
    files: tuple[Path, ...] = ()
    series: DicomSeries | None = None
    modality: str | None = None
    is_colour = False
    colour_code: ColourCode | None = None
    missing: NDArray[np.bool_] | None = None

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
        if grid is None and _is_itk_image(voxels):
            grid = _itk_grid(voxels, array.shape, spacing)
        elif grid is None:
            grid = _upright_grid(array.shape, (1, 1, 1) if spacing is None else spacing)
        elif spacing is not None:
            raise InputError("Give a spacing or a grid, not both.")
        elif grid.shape != array.shape:
            raise InputError(f"The array's shape is {array.shape} and the grid's {grid.shape}.")
        native = np.uint8 if array.dtype == bool else array.dtype.newbyteorder("=")
        # An ITK image lends its memory, which it frees whoever still looks at it.
        array = np.array(array, native, order="C", copy=_is_itk_image(voxels) or None)
        if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
            if not finite.any():
                raise InputError("No voxel holds a number.")
            self.missing = ~finite
            array = np.where(finite, array, array.min(where=finite, initial=np.inf))
        self.voxels: NDArray[Any] = array
        self.grid = grid
        self.notes = tuple(notes)
        self.inverted = inverted

    def with_missing_values(self) -> NDArray[Any]:
        """The voxels, with NaN again where they had no number and have not been given one."""
        if self.missing is None:
            return self.voxels
        return np.where(self.missing & (self.voxels == self.voxels.min()), np.nan, self.voxels)

    def sample(self) -> NDArray[Any]:
        """An even subset of the voxels, enough for percentiles."""
        stride = math.ceil((self.voxels.size / _SAMPLE_VOXELS) ** (1 / 3))
        return self.voxels[::stride, ::stride, ::stride].ravel()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.voxels, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Volume(shape={self.shape}, dtype={self.voxels.dtype}, spacing={self.spacing})"


def as_volume(given: Volume | ArrayLike, grid: Grid) -> Volume:
    """An array lies on `grid`. What has a geometry of its own keeps that."""
    if isinstance(given, Volume):
        return given
    return Volume(given, grid=None if _is_itk_image(given) else grid)


def check_is_volume(image: object) -> None:
    if not isinstance(image, Volume):
        raise InputError("The image must be a Volume. Make one with Volume(array, spacing).")


def check_spacing(spacing: Sequence[float]) -> None:
    if np.shape(spacing) != (3,) or not all(0 < step < math.inf for step in spacing):
        raise InputError(f"The spacing must be three positive numbers, not {spacing}.")


def _upright_grid(shape: tuple[int, ...], spacing: Sequence[float]) -> Grid:
    check_spacing(spacing)
    return Grid((shape[0], shape[1], shape[2]), np.diag(np.array([*spacing, 1], np.float64)))


def _is_itk_image(image: object) -> bool:
    return hasattr(image, "GetDirection")


def _itk_grid(image: Any, shape: tuple[int, ...], spacing: Sequence[float] | None) -> Grid:
    if np.size(image.GetDirection()) != 9:
        raise InputError("A volume needs three axes, and this image is flat, with colours.")
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = np.reshape(image.GetDirection(), (3, 3)), image.GetOrigin()
    upright = _upright_grid(shape, tuple(image.GetSpacing()) if spacing is None else spacing)
    return Grid(upright.shape, LPS @ affine @ upright.affine)
