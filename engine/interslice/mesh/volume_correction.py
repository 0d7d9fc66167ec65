"""Gives back the volume that smoothing takes from a surface, most of all where it is thin."""

import numpy as np
from scipy import sparse

from interslice._typing import Float64Array
from interslice.mesh.mesh import Mesh, lengths

_AVERAGINGS = 8
_CORRECTIONS = 4
_CLOSE = 1e-5  # One more correction from here leaves only rounding.


def restored(smooth: Mesh, rough: Float64Array, volume: float) -> Float64Array:
    """Vertices that enclose `volume`. `rough` are the same vertices before smoothing."""
    # Half way, because a thread may have been smoothed until it has no sides.
    outward = _outward(Mesh((smooth.vertices + rough) / 2, smooth.triangles))
    # Steps between voxels average out of this, and shrinkage does not.
    lost = _averaged(np.einsum("va,va->v", rough - smooth.vertices, outward), smooth)
    swollen = Mesh(smooth.vertices + lost[:, None] * outward, smooth.triangles)
    return inflated(swollen, volume, outward).vertices


def inflated(mesh: Mesh, volume: float, outward: Float64Array | None = None) -> Mesh:
    """Moved out or in by the same distance everywhere, until it encloses `volume`."""
    outward, vertices = _outward(mesh) if outward is None else outward, mesh.vertices.copy()
    moved = Mesh(vertices, mesh.triangles)
    for _ in range(_CORRECTIONS):
        sums = [
            (
                part.fluxes(outward).sum() / 6,
                lengths(part.normals).sum() / 2,
                part.fluxes(vertices).sum() / 18,
            )
            for part in moved.parts()
        ]
        # The volume gained for each unit of distance, which on a crumpled surface is not its area.
        rate, area, enclosed = np.sum(sums, axis=0)
        vertices += outward * ((volume - enclosed) / max(rate, area / 4))
        if abs(volume - enclosed) < _CLOSE * volume:
            break
    return moved


def faces_at(mesh: Mesh) -> "sparse.csc_array[np.float64]":
    """A matrix that sums the triangles around each vertex."""
    corners = mesh.triangles.astype(np.int32).ravel()
    entries = np.ones(len(corners)), corners, np.arange(0, len(corners) + 1, 3, dtype=np.int32)
    return sparse.csc_array(entries, (len(mesh.vertices), len(mesh.triangles)))


def _averaged(values: Float64Array, mesh: Mesh) -> Float64Array:
    faces, corners = faces_at(mesh), 3 * np.bincount(mesh.triangles.ravel())
    for _ in range(_AVERAGINGS):
        values = np.asarray(faces @ np.asarray(faces.T @ values)) / corners
    return values


def _outward(mesh: Mesh) -> Float64Array:
    summed = np.zeros((3, len(mesh.vertices)))
    for part in mesh.parts():
        for sums, along in zip(summed, part.normals.T, strict=True):
            np.add.at(sums, part.triangles.ravel(), along.repeat(3))
    summed /= np.maximum(lengths(summed.T), 1e-12)
    return np.ascontiguousarray(summed.T)
