"""Gives back the volume that smoothing takes from a surface, most of all where it is thin."""

import numpy as np
from scipy import sparse

from interslice.grid import Doubles
from interslice.mesh import Mesh

_AVERAGINGS = 8
_CORRECTIONS = 4


def restored(smooth: Mesh, rough: Doubles, volume: float) -> Doubles:
    """Vertices that enclose `volume`. `rough` are the same vertices before smoothing."""
    triangles, faces = smooth.triangles, faces_at(smooth)
    # Half way, because a thread may have been smoothed until it has no sides.
    outward = _outward(Mesh((smooth.vertices + rough) / 2, triangles), faces)
    # Steps between voxels average out of this, and shrinkage does not.
    lost = ((rough - smooth.vertices) * outward).sum(axis=1)
    corners = 3 * np.bincount(triangles.ravel())
    for _ in range(_AVERAGINGS):
        lost = faces @ (faces.T @ lost) / corners
    return inflated(
        Mesh(smooth.vertices + lost[:, None] * outward, triangles), volume, outward
    ).vertices


def inflated(mesh: Mesh, volume: float, outward: Doubles | None = None) -> Mesh:
    """Moved out or in by the same distance everywhere, until it encloses `volume`."""
    outward = _outward(mesh, faces_at(mesh)) if outward is None else outward
    pushes = outward[mesh.triangles].sum(axis=1)
    for _ in range(_CORRECTIONS):
        # The volume gained for each unit of distance, which on a crumpled surface is not its area.
        rate = max(float((pushes * mesh.normals).sum()) / 6, mesh.area / 4)
        mesh = Mesh(mesh.vertices + outward * (volume - mesh.volume) / rate, mesh.triangles)
    return mesh


def faces_at(mesh: Mesh) -> "sparse.csr_array[np.float64]":
    """A matrix that sums the triangles around each vertex."""
    owners = np.repeat(np.arange(len(mesh.triangles)), 3)
    entries = np.ones(owners.size), (mesh.triangles.ravel(), owners)
    return sparse.csr_array(entries, (len(mesh.vertices), len(mesh.triangles)))


def _outward(mesh: Mesh, faces: "sparse.csr_array[np.float64]") -> Doubles:
    summed = np.asarray(faces @ mesh.normals)
    return np.array(summed / np.maximum(np.linalg.norm(summed, axis=1, keepdims=True), 1e-12))
