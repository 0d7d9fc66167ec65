"""Which surface stands for a structure."""

import numpy as np

from interslice._typing import Float64Array
from interslice.curves.contours import mask_outlines
from interslice.curves.polyline import resample_by_arclength
from interslice.curves.spline import Kind
from interslice.image.grid import Grid
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.mesh.isosurface import extract_surface
from interslice.mesh.mesh import Mesh
from interslice.mesh.sheet import triangulate_sheet
from interslice.mesh.subvoxel import Boundary, around_lines, through_rims
from interslice.model.structure import Structure

_RIM_STEP = 0.3  # Pixels.


def structure_to_mesh(structure: Structure, masks: MaskStack, grid: Grid) -> Mesh:
    """A bare sheet is its own open surface. Anything else is the surface around its voxels."""
    if structure.kind is Kind.SHEET and structure.is_thin:
        return triangulate_sheet(structure.lines, grid)
    return extract_surface(masks, grid, _boundary(structure, masks, grid))


def _boundary(structure: Structure, masks: MaskStack, grid: Grid) -> Boundary | None:
    """None where only voxels are known: for vessels, label volumes, cuts and crossing keys."""
    if structure.kind is not Kind.REGION:
        is_widened = structure.width and not structure.cuts
        return around_lines(structure.lines, structure.width, grid) if is_widened else None
    outlines = structure.imported.outlines if structure.imported else {}
    is_parallel = len({plane.axis for plane in outlines}) == 1
    if structure.imported and is_parallel and structure.imported.masks == masks:
        rims = {at: _dense(lines) for at, lines in outlines.items()}
    elif structure.voxels or len(structure.axes) != 1 or masks != structure.masks:
        return None
    else:
        rims = {at: each.rim for at, each in structure.filled.items() if each.rim is not None}
        rims |= {at: _key_rim(structure, at) for at in structure.keys}
    return through_rims(rims, grid)


def _key_rim(structure: Structure, plane: SliceIndex) -> Float64Array:
    drawn = [curve.outline for curve in structure.curves.get(plane, ())]
    return _dense(drawn or mask_outlines(structure.keys[plane]))


def _dense(outlines: list[Float64Array]) -> Float64Array:
    return np.vstack([resample_by_arclength(line, _RIM_STEP, closed=True) for line in outlines])
