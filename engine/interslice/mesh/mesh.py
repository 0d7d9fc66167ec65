"""Triangle surfaces of structures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from interslice._typing import Float64Array
from interslice.chunks import chunk_slices
from interslice.errors import check_number

MAX_DECIMATION = 0.99
_TRIANGLES_AT_ONCE = 8192


def lengths(vectors: Float64Array) -> Float64Array:
    return np.array(np.sqrt(np.einsum("na,na->n", vectors, vectors)))


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """A surface made of triangles.

    Parameters
    ----------
    vertices : numpy.ndarray
        One row for each vertex, in RAS millimetres.
    triangles : numpy.ndarray
        One row of three vertex numbers for each triangle. A closed surface is wound outward.

    Attributes
    ----------
    area : float
        In square millimetres.
    volume : float
        What a closed surface encloses, in cubic millimetres.
    is_closed : bool
        Whether it is watertight.
    pieces : int
        How many separate bodies a closed surface holds.
    report : str
        A line of text with these measures.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> voxels = np.zeros((20, 40, 40), np.uint8)
    >>> voxels[5:15, 10:30, 10:30] = 1
    >>> labels = interslice.Volume(voxels, spacing=(1, 1, 2))
    >>> (mesh,) = interslice.export(labels, "block.stl").meshes.values()
    >>> mesh.is_closed, mesh.pieces, round(mesh.volume)
    (True, 1, 8000)
    """

    vertices: Float64Array
    triangles: NDArray[np.int64]

    @cached_property
    def normals(self) -> Float64Array:
        """One for each triangle, as long as twice its area."""
        a, b, c = self.corners
        return np.array(np.cross(b - a, c - a))

    @property
    def corners(self) -> Float64Array:
        """As [corner, triangle, axis]."""
        return self.vertices.take(self.triangles.T, axis=0)

    def parts(self) -> Iterator["Mesh"]:
        """Runs of triangles. Arrays for all at once would take many times the mesh's memory."""
        for part in chunk_slices(len(self.triangles), _TRIANGLES_AT_ONCE):
            yield Mesh(self.vertices, self.triangles[part])

    @property
    def area(self) -> float:
        return float(sum(lengths(part.normals).sum() for part in self.parts()) / 2)

    @property
    def volume(self) -> float:
        """Of a closed surface."""
        return float(sum(part.fluxes(self.vertices).sum() for part in self.parts()) / 18)

    def fluxes(self, field: Float64Array) -> Float64Array:
        """Six times the flow through each triangle, of a field that is given at the vertices."""
        corners = field.take(self.triangles.T, axis=0)
        return np.asarray(np.einsum("ta,ta->t", corners.sum(axis=0), self.normals))

    @cached_property
    def is_closed(self) -> bool:
        """Whether each edge joins just two triangles, which agree on the outside."""
        forth, back = (self.triangles.ravel() * len(self.vertices) for _ in range(2))
        for edges, turn in (forth, 1), (back, 2):
            for corner in range(3):
                edges[corner::3] += self.triangles[:, (corner + turn) % 3]
            edges.sort()
        return bool(len(forth) and np.array_equal(forth, back) and (forth[1:] > forth[:-1]).all())

    @property
    def pieces(self) -> int:
        """How many separate bodies a closed surface holds. The walls of cavities are none."""
        edges = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        graph = sparse.coo_array((np.ones(len(edges[0]), bool), edges), (len(self.vertices),) * 2)
        first, (_, shells) = self.triangles[:, 0], connected_components(graph, directed=False)
        volumes = np.bincount(shells[first], self.fluxes(self.vertices))
        return int(np.count_nonzero(volumes > 0))

    @property
    def report(self) -> str:
        closedness = f"closed, {self.volume / 1000:.5g} mL" if self.is_closed else "open"
        return f"{closedness}, {self.area:.6g} square mm, {len(self.triangles):,} triangles"

    def __repr__(self) -> str:
        return f"<Mesh: {self.report}>"

    def decimated(self, share: float) -> "Mesh":
        """Make a mesh with fewer triangles. A closed surface stays closed, and keeps its volume.

        Parameters
        ----------
        share : float
            The fraction of the triangles to remove, from 0 to 0.99.

        Returns
        -------
        Mesh
            It may have lost fewer, where more would tear the surface.

        Examples
        --------
        >>> import numpy as np
        >>> import interslice
        >>> voxels = np.zeros((20, 40, 40), np.uint8)
        >>> voxels[5:15, 10:30, 10:30] = 1
        >>> labels = interslice.Volume(voxels, spacing=(1, 1, 2))
        >>> (mesh,) = interslice.export(labels, "block.stl").meshes.values()
        >>> len(mesh.decimated(0.8).triangles) < len(mesh.triangles) / 4
        True
        """
        if not check_number("decimate", share, 0, MAX_DECIMATION) or not len(self.triangles):
            return self
        from interslice.mesh.decimation import decimated  # It imports this module.

        return decimated(self, share)
