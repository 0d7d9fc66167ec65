"""Imposes the voxels that clicks and approved slices fix on a region, whatever its fill says."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from interslice._typing import BoolArray
from interslice.image.grid import Axis
from interslice.masks.slice_mask import SliceMask, bounding_box
from interslice.masks.stack import MaskStack, SliceIndex, StructureMask, union
from interslice.model.clicks import Click, rasterise_clicks

# While a fill arrives, a region is put together again and again from much the same slices.
_CACHED_SLICES = 1024
_rasterise_clicks = lru_cache(16)(rasterise_clicks)


def impose_clicks(masks: StructureMask, clicks: tuple[Click, ...], axis: Axis) -> StructureMask:
    """Take away the voxels that are clicked outside, and add those inside as drawn ones.

    The added voxels lie on slices across `axis`.
    """
    if not clicks:
        return masks
    keys, fills = (_remove_outside_clicks(stack, clicks) for stack in masks)
    return StructureMask(union(keys, _rasterise_clicks(clicks, axis, True)), fills)


def impose_approved(masks: StructureMask, approved: MaskStack) -> StructureMask:
    """Make each approved slice hold just its approved pixels, which count as drawn."""
    if not approved:
        return masks
    keys, fills = (clear_slices(stack, approved.keys()) for stack in masks)
    return StructureMask(
        {**keys, **{at: mask for at, mask in approved.items() if mask.area}}, fills
    )


def clear_slices(masks: MaskStack, planes: Collection[SliceIndex]) -> MaskStack:
    """Return `masks` without any voxel on these slices. An untouched mask stays the same object."""
    numbers = {axis: _list_numbers(planes, axis) for axis in Axis}
    cleared = {}
    for plane, mask in masks.items():
        if plane not in planes:
            columns, rows = (numbers[axis] for axis in plane.axis.in_plane)
            cleared[plane] = _clear_lines(mask, rows, columns) if rows or columns else mask
    return {plane: mask for plane, mask in cleared.items() if mask.area}


def mark_slices(
    planes: Collection[SliceIndex], on: SliceIndex, shape: tuple[int, int]
) -> BoolArray:
    """Return which pixels of the slice `on` lie on any of `planes`."""
    pixels = np.full(shape, on in planes)
    columns, rows = (list(_list_numbers(planes, axis)) for axis in on.axis.in_plane)
    pixels[rows], pixels[:, columns] = True, True
    return pixels


def _list_numbers(planes: Collection[SliceIndex], axis: Axis) -> frozenset[int]:
    return frozenset(plane.slice for plane in planes if plane.axis is axis)


@lru_cache(_CACHED_SLICES)
def _clear_lines(mask: SliceMask, rows: frozenset[int], columns: frozenset[int]) -> SliceMask:
    box, pixels = mask.box, mask.pixels()
    pixels[[y - box.top for y in rows if box.top <= y < box.bottom]] = False
    pixels[:, [x - box.left for x in columns if box.left <= x < box.right]] = False
    return SliceMask.from_pixels(pixels, box.top, box.left)


def _remove_outside_clicks(masks: MaskStack, clicks: tuple[Click, ...]) -> MaskStack:
    remaining = dict(masks)
    for axis in {plane.axis for plane in masks}:
        for plane, outside in _rasterise_clicks(clicks, axis, False).items():
            if plane in masks:
                remaining[plane] = _remove_pixels(masks[plane], outside)
    return {plane: mask for plane, mask in remaining.items() if mask.area}


@lru_cache(_CACHED_SLICES)
def _remove_pixels(mask: SliceMask, removed: SliceMask) -> SliceMask:
    if not mask.count_shared(removed):
        return mask
    box = bounding_box([mask, removed])
    return SliceMask.from_pixels(mask.pixels_in(box) & ~removed.pixels_in(box), box.top, box.left)
