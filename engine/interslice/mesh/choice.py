"""Which surface stands for a structure."""

from interslice.curves import Kind
from interslice.grid import Grid
from interslice.mesh import Mesh
from interslice.mesh.sheet import sheet_mesh
from interslice.mesh.surface import surface_of
from interslice.planes import Masks
from interslice.structures import Structure


def mesh_of(structure: Structure, masks: Masks, grid: Grid) -> Mesh:
    """A bare sheet is its own open surface. Anything else is the surface of its voxels."""
    if structure.kind is Kind.SHEET and structure.is_bare:
        return sheet_mesh(structure.lines, grid)
    return surface_of(masks, grid)
