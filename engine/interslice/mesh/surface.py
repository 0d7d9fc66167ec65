"""Extracts a smooth surface from a structure's masks."""

import numpy as np
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter

from interslice.grid import Doubles, Grid
from interslice.masks import Bools
from interslice.mesh import Mesh
from interslice.mesh.image import image_data
from interslice.mesh.polydata import from_polydata, polydata
from interslice.mesh.shrinkage import restored
from interslice.mesh.subvoxel import Boundary
from interslice.planes import Masks, cropped_union

_SMOOTHING_ITERATIONS = 20
_PASS_BAND = 0.03
_CLEARANCE = 0.05  # From a voxel's centre, where vertices would otherwise meet.


def surface_of(masks: Masks, grid: Grid, boundary: Boundary | None = None) -> Mesh:
    """The closed surface of masks. It encloses their voxels' volume, or that within `boundary`."""
    box, inside = cropped_union(masks)
    if not inside.size:
        return Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int64))
    padded, corner = np.pad(inside, 1), np.array([side.start - 1 for side in box[::-1]])
    edges = vtkFlyingEdges3D()
    edges.SetInputData(image_data(padded.view(np.uint8)))
    edges.SetValue(0, 0.5)
    edges.ComputeNormalsOff()
    edges.ComputeScalarsOff()
    edges.Update()
    rough, volume = from_polydata(edges.GetOutput()), float(np.count_nonzero(inside))
    if boundary:
        vertices, gain = _on_boundary(rough.vertices, padded, corner, boundary)
        rough, most = Mesh(vertices, rough.triangles), boundary.leeway * volume
        volume += min(max(gain, -most), most)
    smooth = vtkWindowedSincPolyDataFilter()
    smooth.SetInputData(polydata(rough))
    smooth.SetNumberOfIterations(_SMOOTHING_ITERATIONS)
    smooth.SetPassBand(_PASS_BAND)
    smooth.NormalizeCoordinatesOn()
    smooth.Update()
    points = restored(from_polydata(smooth.GetOutput()), rough.vertices, volume) + corner
    is_mirrored = np.linalg.det(grid.affine) < 0
    return Mesh(grid.to_space(points), rough.triangles[:, ::-1] if is_mirrored else rough.triangles)


def _on_boundary(
    halfway: Doubles, inside: Bools, corner: Doubles, boundary: Boundary
) -> tuple[Doubles, float]:
    """Slide each vertex between its two voxels, which keeps the surface closed.

    Also returns the volume that this adds.
    """
    low, high = np.floor(halfway), np.ceil(halfway)
    is_low_inside = inside[tuple(low.astype(int).T[::-1])][:, None]
    inner, outer = np.where(is_low_inside, low, high), np.where(is_low_inside, high, low)
    shares = boundary.shares(inner + corner, outer + corner)
    # The moves along rows add up to the gain, and so do those along columns.
    moves = [shares[low[:, e.number] != high[:, e.number]] - 0.5 for e in boundary.axis.in_plane]
    gain = np.average([each.sum() for each in moves], weights=[len(each) for each in moves])
    shares = np.clip(shares, _CLEARANCE, 1 - _CLEARANCE)
    return inner + shares[:, None] * (outer - inner), float(gain)
