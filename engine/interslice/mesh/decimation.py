"""Fewer triangles for the same surface."""

from vtkmodules.vtkFiltersCore import vtkDecimatePro, vtkQuadricDecimation

from interslice.mesh import Mesh
from interslice.mesh.polydata import from_polydata, polydata
from interslice.mesh.shrinkage import inflated

_MOST_STRAY = 0.02  # Of the volume.


def decimated(mesh: Mesh, share: float) -> Mesh:
    """Lose `share` of the triangles, or fewer where more would open or shrink a closed surface."""
    if not mesh.is_closed:
        return _by_vertices(mesh, share)
    while share > 0.01:
        for attempt in _by_quadrics, _by_vertices:
            fewer = attempt(mesh, share)
            is_whole = fewer.is_closed and fewer.pieces == mesh.pieces
            if is_whole and abs(fewer.volume / mesh.volume - 1) < 5 * _MOST_STRAY:
                return inflated(fewer, mesh.volume)
        share = 2 * share - 1 if share > 0.6 else share / 2
    return mesh


def _by_quadrics(mesh: Mesh, share: float) -> Mesh:
    """The closer fit, but it can pinch a thin part."""
    reduce = vtkQuadricDecimation()
    reduce.VolumePreservationOn()
    return _reduced(reduce, mesh, share)


def _by_vertices(mesh: Mesh, share: float) -> Mesh:
    reduce = vtkDecimatePro()
    reduce.PreserveTopologyOn()
    reduce.SplittingOff()
    reduce.BoundaryVertexDeletionOff()
    reduce.SetFeatureAngle(45)
    return _reduced(reduce, mesh, share)


def _reduced(reduce: vtkDecimatePro | vtkQuadricDecimation, mesh: Mesh, share: float) -> Mesh:
    reduce.SetInputData(polydata(mesh))
    reduce.SetTargetReduction(share)
    reduce.Update()
    return from_polydata(reduce.GetOutput())
