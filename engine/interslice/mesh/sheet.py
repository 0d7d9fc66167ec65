"""The open surface through a sheet's lines."""

from collections.abc import Mapping

import numpy as np

from interslice._typing import Float64Array
from interslice.curves.polyline import arc_lengths, resample_to_count
from interslice.image.grid import Grid
from interslice.masks.stack import SliceIndex
from interslice.mesh.mesh import Mesh


def triangulate_sheet(lines: Mapping[SliceIndex, Float64Array], grid: Grid) -> Mesh:
    """Join a sheet's lines with triangles. The lines must be in slice order and run the same way.

    Along each line, the vertices are at most a pixel apart.
    """
    count = int(max(arc_lengths(line)[-1] for line in lines.values())) + 2
    points = np.vstack(
        [plane.to_voxel_points(resample_to_count(line, count)) for plane, line in lines.items()]
    )
    corners = np.arange(len(points), dtype=np.int64).reshape(-1, count)[:-1, :-1].reshape(-1, 1, 1)
    halves = np.array([[0, 1, count + 1], [0, count + 1, count]])
    return Mesh(grid.to_ras(points), (corners + halves).reshape(-1, 3))
