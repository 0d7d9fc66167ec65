"""NIfTI-1 and NIfTI-2."""

import gzip
import logging
import math
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any, BinaryIO

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.grid import Grid
from interslice.io.entry import VolumeInfo, damage_means, titles
from interslice.io.voxels import grey, read_block, rescaled
from interslice.volume import Volume

# A mask repeats these fields of its image and no others, since free text can name the patient.
_GEOMETRY_FIELDS = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units"),
)
_MILLIMETRES_BY_UNIT_CODE = {1: 1000.0, 3: 0.001}
_NIFTI2_HEADER_BYTES = 540
_LONGEST_NIFTI1_SIDE = 2**15 - 1
_DAMAGED = "It is not a NIfTI file, or it is cut short or damaged."

# nibabel prints header complaints itself, beside the exception that already carries them.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def find(path: Path) -> list[VolumeInfo]:
    with damage_means(_DAMAGED), _open(path) as stream:
        is_version_2 = nib.Nifti2Header.may_contain_header(stream.read(_NIFTI2_HEADER_BYTES))
        stream.seek(0)
        kind: type[nib.Nifti1Header] = nib.Nifti2Header if is_version_2 else nib.Nifti1Header
        header = kind(stream.read(kind.sizeof_hdr))
        shape = header.get_data_shape()
        if len(shape) < 3:
            raise InputError("It holds a single 2D image, not a volume.")
        if min(shape) < 1 or header["magic"].item() != kind.single_magic:
            raise InputError(_DAMAGED)
        affine = np.array(header.get_best_affine(), np.float64)
    notes = []
    if header["sform_code"] and header["qform_code"] and _forms_disagree(header, shape):
        notes.append("The file's sform and qform disagree about where it lies. The sform is used.")
    affine[:3] *= _MILLIMETRES_BY_UNIT_CODE.get(int(header["xyzt_units"]) & 7, 1)
    geometry = {name: np.array(header[name]) for name in _GEOMETRY_FIELDS}
    is_oriented = bool(header["qform_code"] or header["sform_code"])
    grid = Grid((shape[2], shape[1], shape[0]), affine, geometry, is_oriented)
    return [
        VolumeInfo(path, title, grid, partial(_read, path, header, n), remarks=tuple(notes))
        for n, title in enumerate(titles("NIfTI", math.prod(shape[3:])))
    ]


def _open(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.name.lower().endswith(".gz") else path.open("rb")


def _read(path: Path, header: nib.Nifti1Header, number: int) -> NDArray[Any]:
    with damage_means(_DAMAGED), _open(path) as stream:
        shape, dtype = header.get_data_shape()[2::-1], header.get_data_dtype()
        start = max(header.get_data_offset(), header.single_vox_offset)
        stream.seek(start + number * math.prod(shape) * dtype.itemsize)
        stored = read_block(stream, shape, dtype)
        stream.read(1)  # Only at its end does gzip check that the voxels are undamaged.
        if dtype.names:
            return grey(stored[..., None].view(np.uint8))
        slope, intercept = header.get_slope_inter()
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
    voxels = volume.voxels.T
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
