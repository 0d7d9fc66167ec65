"""Triangle surfaces of structures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from interslice.checks import check_number
from interslice.grid import Doubles

MOST_DECIMATION = 0.99


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices in RAS millimetres. The triangles of a closed surface are wound outward."""

    vertices: Doubles
    triangles: NDArray[np.int64]

    @cached_property
    def normals(self) -> Doubles:
        """One for each triangle, as long as twice its area."""
        a, b, c = self.vertices[self.triangles.T]
        return np.array(np.cross(b - a, c - a))

    @property
    def area(self) -> float:
        return float(np.linalg.norm(self.normals, axis=1).sum() / 2)

    @property
    def volume(self) -> float:
        """Of a closed surface."""
        return float((self.vertices[self.triangles[:, 0]] * self.normals).sum() / 6)

    @cached_property
    def is_closed(self) -> bool:
        """Whether each edge joins just two triangles, which agree on the outside."""
        start, end = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        count = len(self.vertices)
        forth, back = np.sort(start * count + end), np.sort(end * count + start)
        return bool(len(forth) and np.array_equal(forth, back) and np.diff(forth).all())

    @property
    def pieces(self) -> int:
        """How many separate bodies a closed surface holds. The walls of cavities are none."""
        edges = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        graph = sparse.coo_array((np.ones(len(edges[0]), bool), edges), (len(self.vertices),) * 2)
        first, (_, shells) = self.triangles[:, 0], connected_components(graph, directed=False)
        volumes = np.bincount(shells[first], (self.vertices[first] * self.normals).sum(axis=1))
        return int(np.count_nonzero(volumes > 0))

    @property
    def report(self) -> str:
        closedness = f"closed, {self.volume / 1000:.5g} mL" if self.is_closed else "open"
        return f"{closedness}, {self.area:.6g} square mm, {len(self.triangles):,} triangles"

    def decimated(self, share: float) -> "Mesh":
        """With up to `share` fewer triangles. A closed surface stays so, and keeps its volume."""
        if not check_number("decimate", share, 0, MOST_DECIMATION) or not len(self.triangles):
            return self
        from interslice.mesh.decimation import decimated  # It imports this module.

        return decimated(self, share)
