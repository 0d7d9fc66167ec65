"""Makes the mesh of a structure, from the most exact description that it has."""

import numpy as np

from interslice._typing import Float64Array
from interslice.curves.polyline import resample_by_arclength
from interslice.curves.spline import Kind
from interslice.image.grid import Grid
from interslice.masks.sections import SectionReader
from interslice.masks.stack import MaskStack
from interslice.mesh.isosurface import extract_surface
from interslice.mesh.mesh import Mesh
from interslice.mesh.sheet import triangulate_sheet
from interslice.mesh.subvoxel import Boundary, boundary_from_lines, boundary_from_rims
from interslice.model.structure import Structure

_RIM_STEP = 0.3  # The distance between the points that stand for an outline, in pixels.


def structure_to_mesh(structure: Structure, masks: MaskStack, grid: Grid) -> Mesh:
    """Return the surface around a structure's final voxels, which are `masks`.

    A sheet that has no thickness and cuts nothing is its own open surface.
    """
    if structure.kind is Kind.SHEET and structure.is_thin:
        return triangulate_sheet(structure.lines, grid)
    wall = structure.wall if structure.kind is Kind.REGION or structure.cuts else None
    return extract_surface(masks, grid, _find_boundary(structure, masks, grid), wall)


def _find_boundary(structure: Structure, masks: MaskStack, grid: Grid) -> Boundary | None:
    """Return where the surface lies between the voxels, or None if only the voxels are known.

    A region's outlines count on the slices across its main axis that hold just what they enclose.
    Clicks, approvals, cuts and added voxels may have changed the others.
    """
    if structure.kind is not Kind.REGION:
        is_thickened = structure.width and not structure.cuts
        return boundary_from_lines(structure.lines, structure.width, grid) if is_thickened else None
    outlines = structure.provenance.outlines if structure.provenance else {}
    is_parallel = len({plane.axis for plane in outlines}) == 1
    if structure.provenance and is_parallel and structure.provenance.masks == masks:
        rims = {plane: _sample_outlines(lines) for plane, lines in outlines.items()}
        return boundary_from_rims(rims, grid)
    axis, rims = structure.main_axis, {}
    final = SectionReader(masks, axis)
    for plane, filled in structure.filled_within.items():
        if filled.rim is not None and plane.axis is axis and filled.mask == final.at(plane.slice):
            rims[plane] = filled.rim
    for plane, curves in structure.curves.items():
        if plane.axis is axis and structure.keys.get(plane) == final.at(plane.slice):
            rims[plane] = _sample_outlines([curve.outline for curve in curves])
    return boundary_from_rims(rims, grid) if rims else None


def _sample_outlines(outlines: list[Float64Array]) -> Float64Array:
    return np.vstack([resample_by_arclength(line, _RIM_STEP, closed=True) for line in outlines])
