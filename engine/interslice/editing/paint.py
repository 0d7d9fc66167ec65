"""Corrections of a region, pixel by pixel, that no refill undoes."""

from dataclasses import replace
from statistics import mode

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import resample_by_arclength
from interslice.curves.rasterise import mark_nearest, rasterise
from interslice.curves.spline import Curve
from interslice.editing.vectorise import mask_to_curves
from interslice.image.grid import Axis, Grid
from interslice.masks.sections import read_section, subtract
from interslice.masks.slice_mask import EMPTY, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, reslice, union
from interslice.model.structure import Structure
from interslice.model.thicken import mark_within

_STEP = 0.25  # Pixels between the points that stand for a stroke.


def brush_footprint(points: Float64Array, diameter: float, axis: Axis, grid: Grid) -> BoolArray:
    """The pixels of a slice under a round brush of `diameter` millimetres, however small."""
    pixels, pixel = np.zeros(grid.slice_shape(axis), bool), np.array(grid.pixel_size(axis)[::-1])
    path = resample_by_arclength(points, _STEP)
    mark_nearest(pixels, path)
    mark_within(pixels, np.insert(path * pixel, 2, 0, axis=1), diameter / 2, pixel)
    return pixels


def replace_section(
    structure: Structure, plane: SliceIndex, wanted: BoolArray, grid: Grid
) -> Structure:
    """Make a region's slice hold just these pixels. It is the same object if it does already.

    Where curves or the fill decide the slice, it gains keys. Other voxels are changed as such.
    """
    shown = read_section(structure.masks, grid, plane)
    if np.array_equal(shown, wanted):
        return structure
    added, erased = ({plane: SliceMask.of(each)} for each in (wanted & ~shown, shown & ~wanted))
    curved = read_section({**structure.fills, **structure.keys}, grid, plane)
    voxels = subtract(structure.voxels, erased, grid)
    if structure.voxels and not (curved.any() or plane in structure.filled):
        return replace(structure, voxels=union(voxels, reslice(Axis.K, added)))
    keys = _keys_for(structure, plane, added, erased, grid)
    structure = replace(structure, voxels=voxels)
    for at, mask in keys.items():
        curves = _curves_for(mask, structure.curves.get(at, ()), grid.slice_shape(at.axis))
        structure = structure.with_curves(at, curves, grid)
    ends = {at for at, mask in keys.items() if not mask.area}
    return replace(structure, ends=structure.ends | ends).with_gaps()


def _keys_for(
    structure: Structure, plane: SliceIndex, added: MaskStack, erased: MaskStack, grid: Grid
) -> MaskStack:
    """The keys that hold a change on `plane`. Those that are wiped are empty."""
    curved = {**structure.fills, **structure.keys}
    own = subtract({plane: SliceMask.of(read_section(curved, grid, plane))}, erased, grid)
    own = union(own, added)
    beside = any(each.axis is plane.axis and each != plane for each in structure.keys)
    others = [each.axis for each in structure.keys if each.axis is not plane.axis]
    if beside or not others or (plane in structure.keys and own[plane].area):
        keys, holders, gains = own, structure.keys, {}
    else:
        # Keys in a second view would be filled between, and swell the structure far from the
        # brush. So the slices that the stroke crosses become the keys.
        keys = {plane: EMPTY} if plane in structure.keys else {}
        holders, gains = curved, dict(reslice(mode(others), added))
    # Where keys cross, inside wins, so they all must lose what is erased.
    crossing = {at: mask for at, mask in holders.items() if at.axis is not plane.axis and mask.area}
    left = union(subtract(crossing, erased, grid), gains)
    changed = (at for at in {**crossing, **left} if left.get(at) is not crossing.get(at))
    return {**keys, **{at: left.get(at, EMPTY) for at in changed}}


def _curves_for(
    mask: SliceMask, earlier: tuple[Curve, ...], shape: tuple[int, int]
) -> tuple[Curve, ...]:
    """Curves that the change did not touch stay as they were drawn."""

    def effect(curve: Curve) -> tuple[bool, SliceMask]:
        return curve.hole, rasterise([replace(curve, hole=False)], shape)

    drawn = {effect(curve): curve for curve in earlier}
    return tuple(
        drawn.get(effect(curve), curve) if drawn else curve for curve in mask_to_curves(mask)
    )
