"""Extracts a smooth surface from a structure's masks."""

import numpy as np
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter

from interslice._typing import BoolArray, Float64Array
from interslice.chunks import chunk_slices
from interslice.image.grid import Grid
from interslice.masks.stack import MaskStack, to_array
from interslice.mesh.mesh import Mesh
from interslice.mesh.subvoxel import Boundary
from interslice.mesh.volume_correction import restored
from interslice.mesh.vtk_bridge import from_polydata, to_image_data, to_polydata, vertices_of

_SMOOTHING_ITERATIONS = 20
_PASS_BAND = 0.03
_VERTICES_AT_ONCE = 2**15
_CLEARANCE = 0.05  # From a voxel's centre, where vertices would otherwise meet.


def extract_surface(masks: MaskStack, grid: Grid, boundary: Boundary | None = None) -> Mesh:
    """The closed surface of masks. It encloses their voxels' volume, or that within `boundary`."""
    if not any(mask.area for mask in masks.values()):
        return Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int64))
    rough, corner, volume = _rough(masks, boundary)
    points = restored(Mesh(_smoothed(rough), rough.triangles), rough.vertices, volume) + corner
    points = grid.to_space(points)
    is_mirrored = np.linalg.det(grid.affine) < 0
    return Mesh(points, rough.triangles[:, ::-1] if is_mirrored else rough.triangles)


def _rough(masks: MaskStack, boundary: Boundary | None) -> tuple[Mesh, Float64Array, float]:
    """The surface between voxels, the voxel from which it counts, and the volume to enclose."""
    box, inside = to_array(masks, margin=1)
    corner, volume = np.array(box.start[::-1], float), np.count_nonzero(inside)
    rough = _halfway(inside)
    if not boundary:
        return rough, corner, float(volume)
    vertices, gain = _on_boundary(rough.vertices, inside, corner, boundary)
    most = boundary.leeway * float(volume)
    return Mesh(vertices, rough.triangles), corner, float(volume) + min(max(gain, -most), most)


def _halfway(inside: BoolArray) -> Mesh:
    edges = vtkFlyingEdges3D()
    edges.SetInputData(to_image_data(inside.view(np.uint8)))
    edges.SetValue(0, 0.5)
    edges.ComputeNormalsOff()
    edges.ComputeScalarsOff()
    edges.Update()
    return from_polydata(edges.GetOutput())


def _smoothed(rough: Mesh) -> Float64Array:
    smooth = vtkWindowedSincPolyDataFilter()
    smooth.SetInputData(to_polydata(rough, deep=False))
    smooth.SetNumberOfIterations(_SMOOTHING_ITERATIONS)
    smooth.SetPassBand(_PASS_BAND)
    smooth.NormalizeCoordinatesOn()
    smooth.Update()
    return vertices_of(smooth.GetOutput())


def _on_boundary(
    halfway: Float64Array, inside: BoolArray, corner: Float64Array, boundary: Boundary
) -> tuple[Float64Array, float]:
    """Slide each vertex between its two voxels, which keeps the surface closed.

    Also returns the volume that this adds.
    """
    vertices, moves = np.empty_like(halfway), np.zeros((2, 2))
    for part in chunk_slices(len(halfway), _VERTICES_AT_ONCE):
        low, high = np.floor(halfway[part]), np.ceil(halfway[part])
        is_low_inside = inside[tuple(low.astype(int).T[::-1])][:, None]
        inner, outer = np.where(is_low_inside, low, high), np.where(is_low_inside, high, low)
        shares = boundary.shares(inner + corner, outer + corner)
        for row, axis in zip(moves, boundary.axis.in_plane, strict=True):
            along = shares[low[:, axis.number] != high[:, axis.number]] - 0.5
            row += along.sum(), len(along)
        shares = np.clip(shares, _CLEARANCE, 1 - _CLEARANCE)
        vertices[part] = inner + shares[:, None] * (outer - inner)
    # The moves along rows add up to the gain, and so do those along columns.
    return vertices, float(np.average(moves[:, 0], weights=moves[:, 1]))
