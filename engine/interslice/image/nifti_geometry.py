"""Converts between a `Grid` and the geometry in a NIfTI header, for files and nibabel images."""

from dataclasses import replace
from typing import Any

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.image.grid import LPS, Grid

# A mask repeats these fields of its image and no others, since free text can name the patient.
_GEOMETRY_FIELDS = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units"),
)
_MILLIMETRES_BY_UNIT_CODE = {1: 1000.0, 3: 0.001}
_MAX_NIFTI1_SIDE = 2**15 - 1


def read_nifti_grid(header: nib.Nifti1Header, has_spacing: bool = True) -> Grid:
    """Return the grid that a header describes, in millimetres whatever its own unit."""
    try:
        affine = np.array(header.get_best_affine(), np.float64)
    except (ValueError, nib.spatialimages.HeaderDataError) as error:
        raise InputError("Its qform is no rotation, so it does not say where it lies.") from error
    affine[:3] *= _MILLIMETRES_BY_UNIT_CODE.get(int(header["xyzt_units"]) & 7, 1)
    geometry = {name: np.array(header[name]) for name in _GEOMETRY_FIELDS}
    is_oriented = bool(header["qform_code"] or header["sform_code"])
    i, j, k = header.get_data_shape()[:3]
    grid = Grid((k, j, i), affine, geometry, is_oriented, is_oriented or has_spacing)
    return grid if is_oriented else place_like_itk(grid)


def place_like_itk(grid: Grid) -> Grid:
    """Put the grid of a header that has neither qform nor sform where ITK puts it.

    nibabel centres such an image and flips only x, so that position is kept as an alias.
    """
    centred = nib.volumeutils.shape_zoom_affine(grid.shape[::-1], grid.spacing)
    return replace(grid, affine=LPS @ np.diag([*grid.spacing, 1]), aliases=(centred,))


def forms_disagree(header: nib.Nifti1Header) -> bool:
    """Return whether the sform and the qform put some corner more than half a voxel apart."""
    try:
        sform, qform = header.get_sform(), header.get_qform()
    except ValueError:  # The qform is no rotation at all.
        return True
    corners = np.array([(*corner, 1) for corner in np.ndindex(2, 2, 2)])
    corners *= (*header.get_data_shape()[:3], 1)
    smallest_step = np.linalg.norm(sform[:3, :3], axis=0).min()
    return bool(np.linalg.norm(corners @ (sform - qform).T, axis=1).max() > smallest_step / 2)


def make_nifti_image(voxels: NDArray[Any], grid: Grid) -> nib.Nifti1Image:
    """Wrap an array [k, j, i] without copying it. A source NIfTI's own geometry is repeated."""
    is_precise = grid.header is not None and grid.header["srow_x"].itemsize == 8
    needs_version_2 = is_precise or max(grid.shape) > _MAX_NIFTI1_SIDE
    kind: type[nib.Nifti1Image] = nib.Nifti2Image if needs_version_2 else nib.Nifti1Image
    if voxels.dtype == np.float16:
        voxels = voxels.astype(np.float32)
    header = kind(voxels.T, None, dtype=voxels.dtype).header
    if grid.header:
        for name, value in grid.header.items():
            header[name] = value
    else:
        header.set_sform(grid.affine, code="scanner")
        header.set_qform(grid.affine, code="scanner")
        if forms_disagree(header):  # A qform cannot hold a shear.
            header["qform_code"] = 0
        header.set_xyzt_units("mm")
    return kind(voxels.T, header.get_best_affine(), header)
