"""Converts to and from the images of nibabel and SimpleITK, whose conventions differ from ours.

nibabel indexes its arrays [i, j, k], and SimpleITK's positions are LPS. Voxels are always copied,
since an ITK image frees its memory whoever still looks at it, and nibabel's can be a mapped file.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.spatialimages import SpatialImage
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.image.grid import LPS, Grid
from interslice.image.nifti_geometry import read_nifti_grid


def is_foreign_image(image: object) -> bool:
    """Return whether this is a nibabel or a SimpleITK image. SimpleITK need not be installed."""
    return isinstance(image, SpatialImage) or hasattr(image, "GetDirection")


def read_foreign_image(image: Any) -> tuple[NDArray[Any], Grid]:
    """Return the voxels [k, j, i] and the grid of a nibabel or a SimpleITK image."""
    return _read_nibabel(image) if isinstance(image, SpatialImage) else _read_simpleitk(image)


def make_simpleitk_image(voxels: NDArray[Any], grid: Grid) -> Any:
    import SimpleITK  # It is no dependency of ours, but whoever asks for its image has it.

    image = SimpleITK.GetImageFromArray(
        voxels.astype(np.float32) if voxels.dtype == np.float16 else voxels
    )
    in_lps = LPS @ grid.affine
    image.SetSpacing(grid.spacing)
    image.SetOrigin(in_lps[:3, 3].tolist())
    image.SetDirection((in_lps[:3, :3] / grid.spacing).ravel().tolist())
    return image


def _read_nibabel(image: SpatialImage) -> tuple[NDArray[Any], Grid]:
    if len(image.shape) < 3 or any(count != 1 for count in image.shape[3:]):
        raise InputError(
            f"A volume needs three axes, and this nibabel image has the shape {image.shape}. "
            "Take one volume of a series with image.slicer[..., n]."
        )
    i, j, k = image.shape[:3]
    header, affine = image.header, image.affine
    # The header knows the unit and the codes, but it lags behind an affine changed in place.
    if isinstance(header, nib.Nifti1Header) and (
        affine is None or np.allclose(affine, header.get_best_affine())
    ):
        grid = read_nifti_grid(header)
    else:
        grid = Grid((k, j, i), np.array(header.get_best_affine() if affine is None else affine))
    if name := image.get_filename():
        grid = replace(grid, files=(Path(name).absolute(),))
    return np.array(np.asarray(image.dataobj).reshape(i, j, k).T, order="C"), grid


def _read_simpleitk(image: Any) -> tuple[NDArray[Any], Grid]:
    if image.GetDimension() != 3 or image.GetNumberOfComponentsPerPixel() != 1:
        raise InputError(
            "A volume needs three axes and one number for each voxel, and this SimpleITK image "
            f"has {image.GetDimension()} and {image.GetNumberOfComponentsPerPixel()}."
        )
    from SimpleITK import GetArrayFromImage

    affine, (i, j, k) = np.eye(4), image.GetSize()
    affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine[:3, 3] = image.GetOrigin()
    return GetArrayFromImage(image), Grid((k, j, i), LPS @ affine)
