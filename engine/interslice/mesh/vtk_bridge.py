"""Converts arrays and meshes to and from VTK objects."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkPolyData

from interslice._typing import Float64Array
from interslice.mesh.geometry import MeshGeometry
from interslice.mesh.mesh import Mesh


def to_image_data(voxels: NDArray[Any]) -> vtkImageData:
    """Wrap an array that is indexed [z, y, x] or [z, y, x, channel] as a VTK image."""
    image = vtkImageData()
    image.SetDimensions(*voxels.shape[2::-1])
    flat = np.ascontiguousarray(voxels).reshape(-1, *voxels.shape[3:])
    image.GetPointData().SetScalars(numpy_to_vtk(flat))
    return image


def to_polydata(mesh: MeshGeometry, deep: bool = True) -> vtkPolyData:
    """Convert a mesh for VTK.

    Unless `deep`, the result shares the mesh's contiguous arrays, and must not outlive them.
    """
    data, points, cells = vtkPolyData(), vtkPoints(), vtkCellArray()
    points.SetData(numpy_to_vtk(np.ascontiguousarray(mesh.vertices), deep=deep))
    cells.SetData(3, numpy_to_vtkIdTypeArray(mesh.triangles.ravel(), deep=deep))
    data.SetPoints(points)
    data.SetPolys(cells)
    return data


def from_polydata(data: vtkPolyData) -> Mesh:
    """Copy a VTK surface, all of whose polygons must be triangles."""
    triangles = vtk_to_numpy(data.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return Mesh(read_vertices(data), triangles.astype(np.int64))


def read_vertices(data: vtkPolyData) -> Float64Array:
    return np.array(vtk_to_numpy(data.GetPoints().GetData()), float)
