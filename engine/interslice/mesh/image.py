"""Hands arrays to VTK."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData


def image_data(voxels: NDArray[Any]) -> vtkImageData:
    """Wrap an array indexed [z, y, x] or [z, y, x, channel]."""
    image = vtkImageData()
    image.SetDimensions(*voxels.shape[2::-1])
    flat = np.ascontiguousarray(voxels).reshape(-1, *voxels.shape[3:])
    image.GetPointData().SetScalars(numpy_to_vtk(flat))
    return image
