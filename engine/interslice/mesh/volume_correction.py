"""Gives back the volume that smoothing takes from a surface, most of all where it is thin."""

import numpy as np

from interslice._typing import Float64Array
from interslice.mesh.geometry import MeshGeometry, dots, incidence_matrix, lengths, vertex_normals

_AVERAGING_PASSES = 8
_MAX_CORRECTIONS = 4
_VOLUME_TOLERANCE = 1e-5  # Relative. One more correction from here leaves only rounding.


def undo_shrinkage(smooth: MeshGeometry, rough: Float64Array, volume: float) -> Float64Array:
    """Return the vertices of `smooth`, moved back out where it shrank, so as to enclose `volume`.

    `rough` are the same vertices before smoothing.
    """
    # The normals are taken half way, because a thread may have been smoothed until it has no sides.
    normals = vertex_normals(MeshGeometry((smooth.vertices + rough) / 2, smooth.triangles))
    # The steps between voxels average out of this, and shrinkage does not.
    loss = _average_locally(dots(rough - smooth.vertices, normals), smooth)
    restored = MeshGeometry(smooth.vertices + loss[:, None] * normals, smooth.triangles)
    return offset_to_volume(restored, volume, normals).vertices


def offset_to_volume(
    mesh: MeshGeometry, volume: float, normals: Float64Array | None = None
) -> MeshGeometry:
    """Move every vertex the same distance along its normal, until the mesh encloses `volume`."""
    if normals is None:
        normals = vertex_normals(mesh)
    vertices = mesh.vertices.copy()
    moved = MeshGeometry(vertices, mesh.triangles)
    for _ in range(_MAX_CORRECTIONS):
        sums = [
            (
                part.fluxes(normals).sum() / 6,
                lengths(part.normals).sum() / 2,
                part.fluxes(vertices).sum() / 18,
            )
            for part in moved.parts()
        ]
        # The rate is the volume gained for each unit of distance. On a crumpled surface that is
        # not the area.
        rate, area, enclosed = np.sum(sums, axis=0)
        vertices += normals * ((volume - enclosed) / max(rate, area / 4))
        if abs(volume - enclosed) < _VOLUME_TOLERANCE * volume:
            break
    return moved


def _average_locally(values: Float64Array, mesh: MeshGeometry) -> Float64Array:
    """Blur values at the vertices, by averaging each with those of the triangles around it."""
    incidence, counts = incidence_matrix(mesh), 3 * np.bincount(mesh.triangles.ravel())
    for _ in range(_AVERAGING_PASSES):
        values = np.asarray(incidence @ np.asarray(incidence.T @ values)) / counts
    return values
