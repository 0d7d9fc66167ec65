"""Corrects a region pixel by pixel, in a way that no later fill undoes."""

from dataclasses import replace
from statistics import mode

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import resample_by_arclength
from interslice.curves.rasterise import mark_nearest, mark_within, rasterise
from interslice.curves.spline import Curve
from interslice.editing.vectorise import mask_to_curves
from interslice.image.grid import Axis, Grid
from interslice.masks.sections import read_section, subtract
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, reslice, union
from interslice.model.structure import Structure

_SAMPLE_STEP = 0.25  # The distance between the points that stand for a stroke, in pixels.


def brush_footprint(points: Float64Array, diameter: float, axis: Axis, grid: Grid) -> BoolArray:
    """Return the pixels of a slice that a round brush covers on its way through the points.

    `diameter` is in millimetres. However small it is, the pixels under the stroke are included.
    """
    pixels = np.zeros(grid.slice_shape(axis), bool)
    pixel_size = np.array(grid.pixel_size(axis)[::-1])
    path = resample_by_arclength(points, _SAMPLE_STEP)
    mark_nearest(pixels, path)
    mark_within(pixels, np.insert(path * pixel_size, 2, 0, axis=1), diameter / 2, pixel_size)
    return pixels


def replace_section(
    structure: Structure, plane: SliceIndex, pixels: BoolArray, grid: Grid
) -> Structure:
    """Make a region's slice hold just these pixels. The same object is returned if it does already.

    Where curves or the fill decide the slice, the change is made as keys. Elsewhere it is made to
    the structure's plain `voxels`.
    """
    shown = read_section(structure.masks, grid, plane)
    if np.array_equal(shown, pixels):
        return structure
    added, erased = (
        {plane: SliceMask.from_pixels(pixels & ~shown)},
        {plane: SliceMask.from_pixels(shown & ~pixels)},
    )
    from_curves = read_section({**structure.fills, **structure.keys}, grid, plane)
    voxels = subtract(structure.voxels, erased, grid)
    if structure.voxels and not (from_curves.any() or plane in structure.filled):
        return replace(structure, voxels=union(voxels, reslice(Axis.K, added)))
    keys = _make_keys(structure, plane, added, erased, grid)
    structure = replace(structure, voxels=voxels)
    for at, mask in keys.items():
        curves = _make_curves(mask, structure.curves.get(at, ()), grid.slice_shape(at.axis))
        structure = structure.with_curves(at, curves, grid)
    ends = {at for at, mask in keys.items() if not mask.area}
    return replace(structure, ends=structure.ends | ends).with_gaps(grid)


def _make_keys(
    structure: Structure, plane: SliceIndex, added: MaskStack, erased: MaskStack, grid: Grid
) -> MaskStack:
    """Return the new and changed keys that hold an edit of `plane`. A wiped key is empty."""
    from_curves = {**structure.fills, **structure.keys}
    section = {plane: SliceMask.from_pixels(read_section(from_curves, grid, plane))}
    edited = union(subtract(section, erased, grid), added)
    has_parallel_keys = any(key.axis is plane.axis and key != plane for key in structure.keys)
    other_axes = [key.axis for key in structure.keys if key.axis is not plane.axis]
    if has_parallel_keys or not other_axes or (plane in structure.keys and edited[plane].area):
        keys, candidates, gains = edited, structure.keys, {}
    else:
        # Keys in a second view would be filled between, and swell the structure far from the
        # brush. So the slices that the stroke crosses become the keys.
        keys = {plane: EMPTY_MASK} if plane in structure.keys else {}
        candidates, gains = from_curves, dict(reslice(mode(other_axes), added))
    # Where keys cross, inside wins, so they all must lose what is erased.
    before = {at: key for at, key in candidates.items() if at.axis is not plane.axis and key.area}
    after = union(subtract(before, erased, grid), gains)
    changed = (at for at in {**before, **after} if after.get(at) is not before.get(at))
    return {**keys, **{at: after.get(at, EMPTY_MASK) for at in changed}}


def _make_curves(
    mask: SliceMask, earlier: tuple[Curve, ...], shape: tuple[int, int]
) -> tuple[Curve, ...]:
    """Return curves that enclose `mask`. Those of `earlier` that still fit stay as they were."""

    def effect(curve: Curve) -> tuple[bool, SliceMask]:
        return curve.hole, rasterise([replace(curve, hole=False)], shape)

    if not earlier:
        return mask_to_curves(mask)
    by_effect = {effect(curve): curve for curve in earlier}
    return tuple(by_effect.get(effect(curve), curve) for curve in mask_to_curves(mask))
