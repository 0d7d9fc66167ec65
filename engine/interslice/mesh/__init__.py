"""Triangle surfaces of structures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from interslice.grid import Doubles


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
