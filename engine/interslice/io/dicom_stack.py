"""Stacks the files of one classic DICOM series, and refuses what would not be placed exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom.pixels.processing import apply_color_lut

from interslice.errors import InputError
from interslice.grid import Doubles, Grid
from interslice.volume import Volume, check_size

_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_POSITION_TOLERANCE = 0.1  # Of a voxel: scanners round positions, some to 0.1 mm.
_CONVERT = "Convert the series to NIfTI first, for example with dcm2niix."


@dataclass(frozen=True)
class SliceFile:
    name: str
    header: pydicom.Dataset
    open: Callable[[], IO[bytes]]

    @property
    def frames(self) -> int:
        return int(self.numbers("NumberOfFrames", 1, default=1)[0])

    def numbers(self, keyword: str, count: int, default: float | None = None) -> Doubles:
        try:
            value = self.header.get(keyword)
            numbers = np.array(default if value in (None, "") else value, float).reshape(count)
        except ValueError:
            numbers = np.array([np.nan])
        if not np.isfinite(numbers).all():
            raise InputError(f"It is not a volume: {self.name} has no usable {keyword}.")
        return numbers


def stack(files: list[SliceFile]) -> Volume:
    first = files[0]
    if any(file.frames > 1 for file in files):
        raise InputError(f"Multi-frame DICOM cannot be read. {_CONVERT}")
    if "MOSAIC" in (first.header.get("ImageType") or ()):
        raise InputError(f"Mosaic DICOM cannot be read. {_CONVERT}")
    if len(files) < 2:
        raise InputError("It holds a single slice, not a volume.")
    rows, columns = (int(_common(files, keyword, 1)[0]) for keyword in ("Rows", "Columns"))
    check_size((columns, rows, len(files)))
    files, affine = _geometry(files)
    grid = Grid((len(files), rows, columns), _LPS_TO_RAS @ affine)
    inverted = first.header.get("PhotometricInterpretation") == "MONOCHROME1"
    return Volume(_voxels(files, grid.shape), grid=grid, inverted=inverted)


def _common(files: list[SliceFile], keyword: str, count: int) -> Doubles:
    values = [file.numbers(keyword, count) for file in files]
    if not np.allclose(values, values[0], rtol=1e-4, atol=1e-4):
        raise InputError(f"Its slices differ in {keyword}, so they are not one volume. {_CONVERT}")
    return values[0]


def _geometry(files: list[SliceFile]) -> tuple[list[SliceFile], Doubles]:
    """The files in order along their normal, and the affine to LPS."""
    across, down = _common(files, "ImageOrientationPatient", 6).reshape(2, 3)
    row_step, column_step = _common(files, "PixelSpacing", 2)
    normal = np.cross(across, down)
    if min(row_step, column_step) <= 0 or abs(np.linalg.norm(normal) - 1) > 0.01:
        raise InputError("Its PixelSpacing or ImageOrientationPatient is impossible.")
    normal /= np.linalg.norm(normal)
    files = sorted(files, key=lambda file: file.numbers("ImagePositionPatient", 3) @ normal)
    positions = np.array([file.numbers("ImagePositionPatient", 3) for file in files])
    heights = (positions - positions[0]) @ normal
    steps, step = np.diff(heights), heights[-1] / (len(files) - 1)
    if steps.min() < 1e-3 * max(step, row_step):
        raise InputError(
            f"Several images share a position, as echoes and time points do. {_CONVERT}"
        )
    if np.abs(heights - step * np.arange(len(files))).max() > _POSITION_TOLERANCE * step:
        raise InputError(
            f"Its slices are unevenly spaced, from {steps.min():.4g} to {steps.max():.4g} mm. "
            f"Is a file missing? If not: {_CONVERT}"
        )
    sideways = np.linalg.norm(positions - positions[0] - np.outer(heights, normal), axis=1)
    if sideways.max() > 2.5 * _POSITION_TOLERANCE * min(row_step, column_step):
        raise InputError(f"Its slices are sheared, as by a tilted gantry. {_CONVERT}")
    affine = np.eye(4)
    affine[:3] = np.transpose([across * column_step, down * row_step, normal * step, positions[0]])
    return files, affine


def _voxels(files: list[SliceFile], shape: tuple[int, int, int]) -> NDArray[Any]:
    """Rescaled values, in 16 bits for as long as they fit."""
    voxels: NDArray[Any] = np.zeros(shape, np.int16)
    for n, file in enumerate(files):
        values = _pixels(file) * np.float32(file.numbers("RescaleSlope", 1, default=1)[0])
        values += np.float32(file.numbers("RescaleIntercept", 1, default=0)[0])
        if voxels.dtype == np.int16 and not (
            np.abs(values).max() < 2**15 and (values == np.round(values)).all()
        ):
            voxels = voxels.astype(np.float32)
        voxels[n] = values
    return voxels


def _pixels(file: SliceFile) -> NDArray[np.float32]:
    try:
        with file.open() as stream:
            data = pydicom.dcmread(stream)
        pixels = data.pixel_array
        if data.get("PhotometricInterpretation") == "PALETTE COLOR":
            pixels = apply_color_lut(pixels, data)
    except MemoryError:
        raise
    except Exception as error:  # Each decoder has error types of its own.
        raise InputError(
            f"The pixels of {file.name} cannot be read: it is cut short, damaged, "
            "or compressed in an unusual way."
        ) from error
    grey: NDArray[np.float32] = np.atleast_3d(pixels).mean(axis=2, dtype=np.float32)
    return grey
