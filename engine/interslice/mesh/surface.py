"""Extracts a smooth surface from a structure's masks."""

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter

from interslice.grid import Grid
from interslice.mesh import Mesh
from interslice.mesh.image import image_data
from interslice.mesh.shrinkage import restored
from interslice.planes import Masks, cropped_union

_SMOOTHING_ITERATIONS = 20
_PASS_BAND = 0.03


def surface_of(masks: Masks, grid: Grid) -> Mesh:
    """The closed surface of masks, which encloses the volume of their voxels."""
    box, inside = cropped_union(masks)
    if not inside.size:
        return Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int64))
    padded = np.pad(inside, 1).view(np.uint8)
    edges = vtkFlyingEdges3D()
    edges.SetInputData(image_data(padded))
    edges.SetValue(0, 0.5)
    edges.ComputeNormalsOff()
    edges.ComputeScalarsOff()
    smooth = vtkWindowedSincPolyDataFilter()
    smooth.SetInputConnection(edges.GetOutputPort())
    smooth.SetNumberOfIterations(_SMOOTHING_ITERATIONS)
    smooth.SetPassBand(_PASS_BAND)
    smooth.NormalizeCoordinatesOn()
    smooth.Update()
    mesh = smooth.GetOutput()
    rough, points = (
        vtk_to_numpy(each.GetPoints().GetData()).astype(float) for each in (edges.GetOutput(), mesh)
    )
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3).astype(np.int64)
    points = restored(Mesh(points, triangles), rough, int(np.count_nonzero(inside)))
    points += [side.start - 1 for side in box[::-1]]
    if np.linalg.det(grid.affine) < 0:
        triangles = triangles[:, ::-1]
    return Mesh(grid.to_space(points), triangles)
