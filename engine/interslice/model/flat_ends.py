"""Finds the outer keys at which a region is cut off flat, although it probably goes on."""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np

from interslice.curves.spline import Kind
from interslice.image.grid import Grid
from interslice.masks.stack import SliceIndex, contains, interior_point
from interslice.model.structure import Structure

# A ball of radius R has an area of about 2πR·d at a depth d below its tip, and so its last slice
# lies at a depth of one slice at most. R is taken from the region's largest slice.
_MAX_TIP_DEPTH = 1.2  # In slices.
_MAX_TIP_FRACTION = 0.6  # Of the largest slice. This finds thin tubes on thick slices.


class FlatEnd(NamedTuple):
    """An outer key that is too large to be a region's tip.

    `direction` is 1 if the region probably goes on to higher slices, and −1 if to lower ones.
    `missing_voxels` is a rough estimate of what lies there.
    """

    plane: SliceIndex
    direction: int
    missing_voxels: int


def find_flat_ends(structure: Structure, grid: Grid) -> list[FlatEnd]:
    """Return a region's flat ends, in the order of their slices. A lone key has two.

    An outer key is no flat end at the edge of the scan, or where some mark says what lies beyond.
    """
    if structure.kind is not Kind.REGION or not structure.keys or structure.is_extended:
        return []
    axis = structure.main_axis
    keys = {plane: mask for plane, mask in sorted(structure.keys.items()) if plane.axis is axis}
    masks = {**structure.fills, **keys}
    largest = max(mask.area for plane, mask in masks.items() if plane.axis is axis)
    pixel_area = math.prod(grid.pixel_size(axis))
    area_per_depth = 2 * math.sqrt(math.pi * largest / pixel_area) * grid.step(axis)
    ends = []
    for plane, mask in keys.items():
        depth = mask.area / area_per_depth
        if depth < _MAX_TIP_DEPTH and mask.area < _MAX_TIP_FRACTION * largest:
            continue
        for direction in -1, 1:
            if not _is_known_beyond(structure, plane, direction, grid):
                # Had it gone on by the spacing of the keys, there would be another key.
                spacings = [abs(other.slice - plane.slice) for other in keys if other != plane]
                slices = max(min([2 * depth, *(spacing / 2 for spacing in spacings)]), 1)
                ends.append(FlatEnd(plane, direction, round(slices * mask.area)))
    return ends


def estimate_mean_doubt(structure: Structure, grid: Grid) -> float | None:
    """Return the mean doubt of its filled slices, with the Dice that its flat ends probably lose.

    It is None for a structure that has neither.
    """
    doubts = [filled.doubt for filled in structure.filled_within.values()]
    mean = fmean(doubts) if doubts else None
    if not (missing := sum(end.missing_voxels for end in find_flat_ends(structure, grid))):
        return mean
    axis, masks = structure.main_axis, {**structure.fills, **structure.keys}
    found = sum(mask.area for plane, mask in masks.items() if plane.axis is axis)
    return 1 - (1 - (mean or 0)) * 2 * found / (2 * found + missing)


def _is_known_beyond(structure: Structure, key: SliceIndex, direction: int, grid: Grid) -> bool:
    """Return whether the slice next to a key is filled, marked, or outside the scan."""
    axis, number = key.axis, key.slice + direction
    marked = structure.keys, structure.ends, structure.blanks, structure.approved
    if not 0 <= number < grid.count(axis) or any((axis, number) in planes for planes in marked):
        return True
    if any(gap.axis is axis and gap.first < number < gap.last for gap in structure.gaps):
        return True
    for plane, mask in structure.keys.items():
        if plane.axis is not axis:  # A crossing key that ends here shows the region's true extent.
            extent = mask.box[plane.axis.slice_dimension(axis)]
            if extent.start <= key.slice < extent.stop:
                return True
    if not structure.voxels:
        return False
    voxel = interior_point({key: structure.keys[key]}) | {axis: number}
    return bool(contains(structure.voxels, np.array([[voxel[name] for name in sorted(voxel)]]))[0])
