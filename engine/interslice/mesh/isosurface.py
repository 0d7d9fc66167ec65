"""Extracts a smooth surface from a structure's masks."""

import numpy as np
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter

from interslice._typing import BoolArray, Float64Array
from interslice.chunks import chunk_slices
from interslice.image.grid import Grid
from interslice.image.wall import WallDepths
from interslice.masks.stack import MaskStack, to_array
from interslice.mesh.crossings import CLEARANCE, Crossings, join_corners, smooth_crossings
from interslice.mesh.geometry import MeshGeometry
from interslice.mesh.mesh import Mesh
from interslice.mesh.subvoxel import Boundary, estimate_fractions, locate_wall
from interslice.mesh.volume_correction import undo_shrinkage
from interslice.mesh.vtk_bridge import from_polydata, read_vertices, to_image_data, to_polydata

_SMOOTHING_ITERATIONS = 20
_PASS_BAND = 0.03
_CHUNK_VERTICES = 2**15


def extract_surface(
    masks: MaskStack, grid: Grid, boundary: Boundary | None = None, wall: WallDepths | None = None
) -> Mesh:
    """Return the smooth, closed surface of `masks`.

    It encloses the volume of their voxels or, if a `boundary` is given, the volume within that.
    With a `wall`, it lies on that wherever the voxels agree with it, whatever its volume. Each
    voxel's centre then stays on its own side, and voxels that touch at a corner are joined.
    """
    if not any(mask.area for mask in masks.values()):
        return Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int64))
    if wall:
        crossings = join_corners(_find_wall(masks, grid, boundary, wall))
        points, triangles = smooth_crossings(crossings, grid.spacing).vertices, crossings.triangles
    else:
        rough, origin, volume = _extract_rough_surface(masks, boundary)
        points = undo_shrinkage(_smooth(rough), rough.vertices, volume) + origin
        triangles = rough.triangles
    is_mirrored = np.linalg.det(grid.affine) < 0
    return Mesh(grid.to_ras(points), triangles[:, ::-1] if is_mirrored else triangles)


def _find_wall(
    masks: MaskStack, grid: Grid, boundary: Boundary | None, wall: WallDepths
) -> Crossings:
    """Return the unsmoothed surface, which joins voxels that share an edge."""
    box, inside = to_array(masks, margin=1)
    origin = np.array(box.start[::-1], float)
    # Flying edges parts the set voxels that share only an edge, and so it joins the unset ones.
    rough = _run_flying_edges(~inside)
    inner, outer = (voxels + origin for voxels in _find_pairs(rough.vertices, inside))
    fractions = estimate_fractions(inside, rough.vertices)
    if boundary:
        fractions = boundary.locate(inner, outer, fractions)
    # A vessel that leaves the scan ends flat, at the scan's edge.
    is_free = ((outer >= 0) & (outer < grid.shape[::-1])).all(axis=1)
    fractions = np.where(is_free, locate_wall(wall, grid, inner, outer, fractions), 0.5)
    return Crossings(inner, outer, fractions, is_free, rough.triangles[:, ::-1])


def _extract_rough_surface(
    masks: MaskStack, boundary: Boundary | None
) -> tuple[MeshGeometry, Float64Array, float]:
    """Return the unsmoothed surface, the (i, j, k) of its origin, and the volume to enclose.

    All are in voxels.
    """
    box, inside = to_array(masks, margin=1)
    origin, volume = np.array(box.start[::-1], float), float(np.count_nonzero(inside))
    rough = _run_flying_edges(inside)
    vertices, gain = _move_to_boundary(rough.vertices, inside, origin, boundary)
    max_gain = boundary.volume_tolerance * volume if boundary else 0
    volume += min(max(gain, -max_gain), max_gain)
    return MeshGeometry(vertices, rough.triangles), origin, volume


def _run_flying_edges(inside: BoolArray) -> MeshGeometry:
    """Return the surface whose vertices lie half way between inner and outer voxels."""
    edges = vtkFlyingEdges3D()
    edges.SetInputData(to_image_data(inside.view(np.uint8)))
    edges.SetValue(0, 0.5)
    edges.ComputeNormalsOff()
    edges.ComputeScalarsOff()
    edges.Update()
    return from_polydata(edges.GetOutput())


def _smooth(rough: MeshGeometry) -> MeshGeometry:
    smoother = vtkWindowedSincPolyDataFilter()
    smoother.SetInputData(to_polydata(rough, deep=False))
    smoother.SetNumberOfIterations(_SMOOTHING_ITERATIONS)
    smoother.SetPassBand(_PASS_BAND)
    smoother.NormalizeCoordinatesOn()
    smoother.Update()
    return MeshGeometry(read_vertices(smoother.GetOutput()), rough.triangles)


def _find_pairs(halfway: Float64Array, inside: BoolArray) -> tuple[Float64Array, Float64Array]:
    """Return the inner and the outer voxel that each point lies between."""
    low, high = np.floor(halfway), np.ceil(halfway)
    is_low_inside = inside[tuple(low.astype(int).T[::-1])][:, None]
    return np.where(is_low_inside, low, high), np.where(is_low_inside, high, low)


def _move_to_boundary(
    halfway: Float64Array, inside: BoolArray, origin: Float64Array, boundary: Boundary | None
) -> tuple[Float64Array, float]:
    """Return the vertices moved onto a smooth surface, and the volume that `boundary` adds.

    Each vertex slides between its own two voxels, which keeps the surface closed.
    """
    vertices, gains, counts = np.empty_like(halfway), np.zeros(2), np.zeros(2)
    estimates = estimate_fractions(inside, halfway)
    for chunk in chunk_slices(len(halfway), _CHUNK_VERTICES):
        inner, outer = _find_pairs(halfway[chunk], inside)
        fractions = estimates[chunk]
        if boundary:
            fractions = boundary.locate(inner + origin, outer + origin, fractions)
            for n, axis in enumerate(boundary.axis.in_plane):
                moves = fractions[inner[:, axis.number] != outer[:, axis.number]] - 0.5
                gains[n] += moves.sum()
                counts[n] += len(moves)
        fractions = np.clip(fractions, CLEARANCE, 1 - CLEARANCE)
        vertices[chunk] = inner + fractions[:, None] * (outer - inner)
    # The moves along rows add up to the gain, and so do those along columns.
    return vertices, float(np.average(gains, weights=counts)) if boundary else 0
