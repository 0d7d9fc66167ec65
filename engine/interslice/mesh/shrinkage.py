"""Gives back the volume that smoothing takes from a surface, most of all where it is thin."""

import numpy as np
from scipy import sparse

from interslice.grid import Doubles
from interslice.mesh import Mesh

_AVERAGINGS = 8
_CORRECTIONS = 4


def restored(smooth: Mesh, rough: Doubles, volume: float) -> Doubles:
    """Vertices that enclose `volume`. `rough` are the same vertices before smoothing."""
    triangles = smooth.triangles
    owners = np.repeat(np.arange(len(triangles)), 3)
    faces_at = sparse.csr_array((np.ones(triangles.size), (triangles.ravel(), owners)))
    # Half way, because a thread may have been smoothed until it has no sides.
    outward = np.asarray(faces_at @ Mesh((smooth.vertices + rough) / 2, triangles).normals)
    outward /= np.maximum(np.linalg.norm(outward, axis=1, keepdims=True), 1e-12)
    # Steps between voxels average out of this, and shrinkage does not.
    lost = ((rough - smooth.vertices) * outward).sum(axis=1)
    corners = 3 * np.bincount(triangles.ravel())
    for _ in range(_AVERAGINGS):
        lost = faces_at @ (faces_at.T @ lost) / corners
    mesh = Mesh(smooth.vertices + lost[:, None] * outward, triangles)
    for _ in range(_CORRECTIONS):
        mesh = Mesh(mesh.vertices + outward * (volume - mesh.volume) / mesh.area, triangles)
    return mesh.vertices
