"""NIfTI-1 and NIfTI-2."""

import gzip
import logging
import math
from dataclasses import replace
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any, BinaryIO

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice.errors import InputError
from interslice.image.grid import LPS, Grid
from interslice.image.volume import Volume
from interslice.io.guards import parse_errors
from interslice.io.info import VolumeInfo, titles
from interslice.io.pixel_values import read_block, read_to_the_end, rescaled
from interslice.io.registry import GZIP
from interslice.io.units import usable_steps
from interslice.progress import check_cancelled

# A mask repeats these fields of its image and no others, since free text can name the patient.
_GEOMETRY_FIELDS = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units"),
)
_MILLIMETRES_BY_UNIT_CODE = {1: 1000.0, 3: 0.001}
_NIFTI2_HEADER_BYTES = 540
_LONGEST_NIFTI1_SIDE = 2**15 - 1
_DAMAGED = "It is not a NIfTI file, or it is cut short or damaged."
_PAIR = "It is the header of a NIfTI pair. Save it as one .nii file."
_OTHER_GZIP = "It is packed with gzip, and is not a NIfTI file. Unpack it first."
_MOST_EXTENSION_BYTES, _SEEK_BYTES = 2**31, 2**24

# nibabel prints header complaints itself, beside the exception that already carries them.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def find(path: Path) -> list[VolumeInfo]:
    header, has_steps = _header(path)
    shape, notes = header.get_data_shape(), []
    if len(shape) < 3:
        raise InputError("It holds a single 2D image, not a volume.")
    if min(shape) < 1:
        raise InputError(_DAMAGED)
    if header["sform_code"] and not _is_usable(header.get_sform()):
        header["sform_code"] = 0
        notes.append("The file's sform is not usable, and is passed over.")
    if header["sform_code"] and header["qform_code"] and _forms_disagree(header, shape):
        notes.append("The file's sform and qform disagree about where it lies. The sform is used.")
    has_spacing = has_steps or bool(header["sform_code"])
    entry = partial(VolumeInfo, path, read_notes=tuple(notes), has_spacing=has_spacing)
    grid = _grid(header, has_spacing)
    return [
        entry(title, grid, partial(_read, path, header, n), partial(_read, path, header, n, True))
        for n, title in enumerate(titles("NIfTI", math.prod(shape[3:])))
    ]


def untransformed(grid: Grid) -> Grid:
    """The grid of a header with no qform or sform, put where ITK puts it.

    nibabel, and Interslice up to 0.7.0, centre it and flip only x, so that place is an alias.
    """
    centred = nib.volumeutils.shape_zoom_affine(grid.shape[::-1], grid.spacing)
    return replace(grid, affine=LPS @ np.diag([*grid.spacing, 1]), aliases=(centred,))


def _header(path: Path) -> tuple[nib.Nifti1Header, bool]:
    """With usable steps, and whether it came with them."""
    with parse_errors(_DAMAGED), _open(path) as stream:
        start = stream.read(_NIFTI2_HEADER_BYTES)
        is_version_2 = nib.Nifti2Header.may_contain_header(start)
        kind: type[nib.Nifti1Header] = nib.Nifti2Header if is_version_2 else nib.Nifti1Header
        header = kind(start[: kind.sizeof_hdr].ljust(kind.sizeof_hdr, b"\0"), check=False)
        if header["magic"].item() != kind.single_magic:
            if header["magic"].item() == kind.pair_magic:
                raise InputError(_PAIR)
            if isinstance(stream, gzip.GzipFile):
                stream.read(2**20)  # Damage that garbles a header soon shows.
                raise InputError(_OTHER_GZIP)
            raise InputError(_DAMAGED)
        header["pixdim"][1:4], has_steps = usable_steps(header["pixdim"][1:4])
        header.check_fix()
        if header.get_data_dtype().kind == "c":
            raise InputError("Its voxels are complex numbers. Save their magnitude.")
        header.get_data_shape()  # It refuses sizes that FreeSurfer's convention cannot mean.
    return header, has_steps


def _is_usable(affine: Float64Array) -> bool:
    return bool(np.isfinite(affine).all() and np.linalg.matrix_rank(affine[:3, :3]) == 3)


def _grid(header: nib.Nifti1Header, has_spacing: bool) -> Grid:
    with parse_errors("Its qform is no rotation, so it does not say where it lies."):
        affine = np.array(header.get_best_affine(), np.float64)
    affine[:3] *= _MILLIMETRES_BY_UNIT_CODE.get(int(header["xyzt_units"]) & 7, 1)
    geometry = {name: np.array(header[name]) for name in _GEOMETRY_FIELDS}
    is_oriented = bool(header["qform_code"] or header["sform_code"])
    i, j, k = header.get_data_shape()[:3]
    grid = Grid((k, j, i), affine, geometry, is_oriented, is_oriented or has_spacing)
    return grid if is_oriented else untransformed(grid)


def _open(path: Path) -> BufferedIOBase:
    with path.open("rb") as stream:
        is_packed = stream.read(len(GZIP)) == GZIP
    return gzip.open(path) if is_packed else path.open("rb")


def _read(
    path: Path, header: nib.Nifti1Header, number: int, only_middle: bool = False
) -> NDArray[Any]:
    """The middle slice is for a thumbnail, which does not wait for the file's checksum."""
    sizes, dtype = header.get_data_shape(), header.get_data_dtype()
    shape, slice_bytes = sizes[2::-1], sizes[0] * sizes[1] * dtype.itemsize
    skipped = (number * shape[0] + only_middle * (shape[0] // 2)) * slice_bytes
    with parse_errors(_DAMAGED), _open(path) as stream:
        slope, intercept = header.get_slope_inter()
        start = max(header.get_data_offset(), header.single_vox_offset)
        if start > _MOST_EXTENSION_BYTES:
            raise InputError(_DAMAGED)
        for place in *range(0, start + skipped, _SEEK_BYTES), start + skipped:
            check_cancelled()  # To seek in a gzip is to unpack all that lies before.
            stream.seek(place)
        stored = read_block(stream, shape[only_middle:], dtype)
        if isinstance(stream, gzip.GzipFile) and not only_middle:
            read_to_the_end(stream, math.prod(sizes) * dtype.itemsize)
    if dtype.names:
        return stored[..., None].view(np.uint8)
    return rescaled(stored, slope or 1, intercept or 0)


def _forms_disagree(header: nib.Nifti1Header, shape: tuple[int, ...]) -> bool:
    """Whether the sform and the qform put some corner more than half a voxel apart."""
    try:
        first, second = header.get_sform(), header.get_qform()
    except ValueError:  # The qform is no rotation at all.
        return True
    corners = np.array([(*corner, 1) for corner in np.ndindex(2, 2, 2)]) * (*shape[:3], 1)
    smallest_step = np.linalg.norm(first[:3, :3], axis=0).min()
    return bool(np.linalg.norm(corners @ (first - second).T, axis=1).max() > smallest_step / 2)


def write(volume: Volume, stream: BinaryIO, ending: str) -> None:
    geometry = volume.grid.header
    precise = geometry is not None and geometry["srow_x"].itemsize == 8
    needs_version_2 = precise or max(volume.shape) > _LONGEST_NIFTI1_SIDE
    kind: type[nib.Nifti1Image] = nib.Nifti2Image if needs_version_2 else nib.Nifti1Image
    voxels = volume.with_missing_values().T
    if voxels.dtype == np.float16:
        voxels = voxels.astype(np.float32)
    image = kind(voxels, None, dtype=voxels.dtype)
    if geometry:
        for name, value in geometry.items():
            image.header[name] = value
    else:
        image.header.set_sform(volume.affine, code="scanner")
        image.header.set_qform(volume.affine, code="scanner")
        if _forms_disagree(image.header, voxels.shape):  # A qform cannot hold a shear.
            image.header["qform_code"] = 0
        image.header.set_xyzt_units("mm")
    if ending == ".nii":
        image.to_stream(stream)  # type: ignore[arg-type]
        return
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=stream, mtime=0) as compressed:
        image.to_stream(compressed)
