"""NIfTI-1 and NIfTI-2."""

import gzip
import logging
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import nibabel as nib
import numpy as np
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.grid import Grid
from interslice.volume import Volume, check_size

ENDINGS = (".nii.gz", ".nii")

# A mask repeats these fields of its image and no others, since free text can name the patient.
_GEOMETRY_FIELDS = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units"),
)
_MILLIMETRES_BY_UNIT_CODE = {1: 1000.0, 3: 0.001}
_NIFTI2_HEADER_BYTES = 540
_LONGEST_NIFTI1_SIDE = 2**15 - 1
_DAMAGE = (WrapStructError, HeaderDataError, EOFError, zlib.error, ValueError, OverflowError)

# nibabel prints header complaints itself, beside the exception that already carries them.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def read(path: Path) -> Volume:
    opener = gzip.open if path.name.lower().endswith(".gz") else open
    try:
        with opener(path, "rb") as stream:
            is_version_2 = nib.Nifti2Header.may_contain_header(stream.read(_NIFTI2_HEADER_BYTES))
            kind: type[nib.Nifti1Image] = nib.Nifti2Image if is_version_2 else nib.Nifti1Image
            stream.seek(0)
            files = kind.make_file_map({"image": stream})
            volume = _volume(kind.from_file_map(files, mmap=False))
            stream.read(1)  # Only at its end does gzip check that the voxels are undamaged.
            return volume
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError("It is not a NIfTI file, or it is cut short or damaged.") from error


def _volume(image: nib.Nifti1Image) -> Volume:
    header, shape = image.header, image.shape
    if len(shape) < 3:
        raise InputError("It holds a single 2D image, not a volume.")
    if any(count != 1 for count in shape[3:]):
        raise InputError(f"It holds {np.prod(shape[3:])} volumes. Save the one you need by itself.")
    check_size(shape)
    affine = np.array(header.get_best_affine(), np.float64)
    notes = []
    if header["sform_code"] and header["qform_code"] and _forms_disagree(header, shape):
        notes.append("The file's sform and qform disagree about where it lies. The sform is used.")
    affine[:3] *= _MILLIMETRES_BY_UNIT_CODE.get(int(header["xyzt_units"]) & 7, 1)
    geometry = {name: np.array(header[name]) for name in _GEOMETRY_FIELDS}
    voxels = _scaled_voxels(image.dataobj).reshape(shape[:3]).T
    return Volume(voxels, grid=Grid((shape[2], shape[1], shape[0]), affine, geometry), notes=notes)


def _scaled_voxels(proxy: Any) -> NDArray[Any]:
    stored: NDArray[Any] = proxy.get_unscaled()
    if stored.dtype.names:
        return np.array(sum(stored[channel].astype(np.float32) for channel in "RGB") / 3)
    if (proxy.slope, proxy.inter) == (1, 0):
        return stored
    return stored.astype(np.float32) * np.float32(proxy.slope) + np.float32(proxy.inter)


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
        image.header.set_xyzt_units("mm")
    if ending == ".nii":
        image.to_stream(stream)  # type: ignore[arg-type]
        return
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=stream, mtime=0) as compressed:
        image.to_stream(compressed)
