"""VTK actors for surfaces and lines."""

import numpy as np
from PIL import ImageColor
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkTriangleMeshPointNormals
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper

from interslice._typing import Float64Array
from interslice.mesh.geometry import smooth_normals
from interslice.mesh.mesh import Mesh
from interslice.mesh.vtk_bridge import to_polydata


def make_surface_actor(mesh: Mesh, colour: str, is_uneven: bool = False) -> vtkActor:
    """Make a shaded surface. If its triangles are uneven in size, their facets are shaded away."""
    data = to_polydata(mesh)
    if is_uneven:
        data.GetPointData().SetNormals(numpy_to_vtk(smooth_normals(mesh, 2), deep=True))
    elif len(mesh.triangles):
        normals = vtkTriangleMeshPointNormals()
        normals.SetInputData(data)
        normals.Update()
        data = normals.GetOutput()
    actor = _make_actor(data, colour)
    properties = actor.GetProperty()
    properties.SetAmbient(0.12)
    properties.SetSpecular(0.25)
    properties.SetSpecularPower(25)
    return actor


def make_lines_actor(lines: list[Float64Array], colour: str, width: float) -> vtkActor:
    data, cells = _make_point_data(np.vstack([np.zeros((0, 3)), *lines])), vtkCellArray()
    starts = np.cumsum([0, *map(len, lines)], dtype=np.int64)
    arrays = starts, np.arange(starts[-1], dtype=np.int64)
    cells.SetData(*(numpy_to_vtkIdTypeArray(array, deep=True) for array in arrays))
    data.SetLines(cells)
    actor = _make_actor(data, colour)
    actor.GetProperty().SetLineWidth(width)
    actor.GetProperty().LightingOff()
    return actor


def _make_point_data(coordinates: Float64Array) -> vtkPolyData:
    points, data = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(coordinates.astype(np.float32), deep=True))
    data.SetPoints(points)
    return data


def _make_actor(data: vtkPolyData, colour: str) -> vtkActor:
    mapper, actor = vtkPolyDataMapper(), vtkActor()
    mapper.SetInputData(data)
    actor.SetMapper(mapper)
    actor.GetProperty().SetColor(*(channel / 255 for channel in ImageColor.getrgb(colour)))
    return actor
