"""Corrects a region pixel by pixel, in a way that no later fill undoes."""

from dataclasses import replace

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import resample_by_arclength
from interslice.curves.rasterise import mark_nearest, mark_within, rasterise
from interslice.curves.spline import Curve
from interslice.editing.vectorise import mask_to_curves
from interslice.image.grid import Axis, Grid
from interslice.masks.sections import read_section, subtract
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, StructureMask, reslice, union
from interslice.model.contradictions import yield_to_voxels
from interslice.model.fixed_voxels import impose_clicks, mark_slices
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
    the structure's plain `voxels`. Clicks give way to it, and pixels on approved slices stay.
    """
    shown = read_section(structure.masks, grid, plane)
    pixels = np.where(mark_slices(structure.approved, plane, shown.shape), shown, pixels)
    if np.array_equal(shown, pixels):
        return structure
    added, erased = (
        {plane: SliceMask.from_pixels(pixels & ~shown)},
        {plane: SliceMask.from_pixels(shown & ~pixels)},
    )
    from_curves = impose_clicks(
        StructureMask(structure.keys, structure.fills), structure.clicks, structure.main_axis
    ).masks
    is_plain = not (structure.keys or structure.is_empty) or (
        structure.voxels
        and not (read_section(from_curves, grid, plane).any() or plane in structure.filled_within)
    )
    voxels = subtract(structure.voxels, erased, grid)
    structure = replace(structure, clicks=yield_to_voxels(structure.clicks, added, erased))
    if is_plain:
        painted = replace(structure, voxels=union(voxels, reslice(Axis.K, added)))
        return painted.without_leftover_marks().with_gaps(grid)
    keys = _make_keys(structure, from_curves, plane, added, erased, grid)
    return _with_keys(replace(structure, voxels=voxels), keys, grid)


def _make_keys(
    structure: Structure,
    from_curves: MaskStack,
    plane: SliceIndex,
    added: MaskStack,
    erased: MaskStack,
    grid: Grid,
) -> MaskStack:
    """Return the new and changed keys that hold an edit of `plane`. A wiped key is empty."""
    main_axis = structure.main_axis if structure.keys else plane.axis
    candidates: MaskStack = structure.keys
    if plane.axis is main_axis or plane in structure.keys:
        section = {plane: SliceMask.from_pixels(read_section(from_curves, grid, plane))}
        keys, gains = union(subtract(section, erased, grid), added), {}
    else:
        # New keys in a second view would act far from the brush, and a few of them would turn the
        # main axis. So the slices that the stroke crosses become the keys.
        gains = dict(reslice(main_axis, added))
        # Also where only plain voxels are erased, since a refill could put those back.
        keys = {at: from_curves[at] for at in reslice(main_axis, erased) if at in from_curves}
        candidates = {
            **candidates,
            **{at: from_curves[at] for at in from_curves if at.axis is main_axis},
        }
    # Where keys cross, inside wins, so they all must lose what is erased.
    before = {at: key for at, key in candidates.items() if at.axis is not plane.axis and key.area}
    after = union(subtract(before, erased, grid), gains)
    changed = (at for at in {**before, **after} if after.get(at) is not before.get(at))
    return {**keys, **{at: after.get(at, EMPTY_MASK) for at in changed}}


def _with_keys(structure: Structure, keys: MaskStack, grid: Grid) -> Structure:
    """Give a region these keys, as curves. An empty one keeps its slice clear."""
    # The wiped keys come last, so that the structure is not left empty on the way.
    for at, mask in sorted(keys.items(), key=lambda item: not item[1].area):
        curves = _make_curves(mask, structure.curves.get(at, ()), grid.slice_shape(at.axis))
        structure = structure.with_curves(at, curves, grid)
    wiped = {at for at, mask in keys.items() if not mask.area and structure.keys}
    # An end needs a key that is parallel to it.
    ends = {at for at in wiped if at.axis in structure.axes}
    blanks = structure.blanks | (wiped - ends)
    return replace(structure, ends=structure.ends | ends, blanks=blanks).with_gaps(grid)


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
