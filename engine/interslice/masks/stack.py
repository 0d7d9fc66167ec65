"""A structure as masks on slices, which may lie across any of the three axes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float64Array
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.slice_mask import SliceMask, box_around


class SliceIndex(NamedTuple):
    """Names one slice of a volume. It compares equal to a pair such as ``("k", 12)``.

    Attributes
    ----------
    axis : Axis
        The axis that the slice lies across.
    slice : int
        Its index along that axis, counted from 0.

    Examples
    --------
    >>> import interslice
    >>> interslice.SliceIndex(interslice.Axis.K, 12)
    SliceIndex(axis='k', slice=12)
    """

    axis: Axis
    slice: int

    def __repr__(self) -> str:
        return f"SliceIndex(axis='{self.axis}', slice={self.slice})"

    def to_voxel_points(self, points: Float64Array) -> Float64Array:
        """Turn (x, y) points on this slice into (i, j, k)."""
        return np.insert(points, self.axis.number, self.slice, axis=-1)


MaskStack = Mapping[SliceIndex, SliceMask]


class StructureMask(NamedTuple):
    """What was drawn, and the rest, which gives way to other structures' drawn voxels."""

    keys: MaskStack
    fills: MaskStack

    @property
    def masks(self) -> MaskStack:
        return union(self.keys, self.fills)


def to_array(masks: MaskStack, margin: int = 0) -> tuple[Box, BoolArray]:
    """The union of `masks` within its bounding box, and that box as an index into a volume.

    A `margin` widens the box, also past the volume.
    """
    parts = [(_index_of(plane, mask), plane, mask) for plane, mask in masks.items() if mask.area]
    if not parts:
        return Box.whole((0, 0, 0)), np.zeros((0, 0, 0), bool)
    bounds = np.array([[(side.start, side.stop) for side in index] for index, _, _ in parts])
    low, high = bounds[..., 0].min(axis=0) - margin, bounds[..., 1].max(axis=0) + margin
    union = np.zeros(high - low, bool)
    for (_, plane, mask), sides in zip(parts, bounds - low[:, None], strict=True):
        place = tuple(slice(*side) for side in sides)
        union[place] |= np.expand_dims(mask.pixels(), plane.axis.dimension)
    return Box.between(low, high), union


def from_array(box: Box, inside: BoolArray, axis: Axis) -> MaskStack:
    """The voxels within a box of a volume, as slices across `axis`."""
    first, left, top = (box[each.dimension].start for each in (axis, *axis.in_plane))
    slices = axis.slices(inside)
    return {
        SliceIndex(axis, first + n): SliceMask.of(slices[n], top, left)
        for n in np.flatnonzero(slices.any(axis=(1, 2))).tolist()
    }


def reslice(axis: Axis, masks: MaskStack) -> MaskStack:
    """The same voxels as slices across one axis, none of them empty."""
    if all(plane.axis is axis for plane in masks):
        return {plane: mask for plane, mask in masks.items() if mask.area}
    return from_array(*to_array(masks), axis)


def voxel_count(masks: MaskStack) -> int:
    axis = next((plane.axis for plane in masks), Axis.K)
    return sum(mask.area for mask in reslice(axis, masks).values())


def contains(masks: MaskStack, voxels: NDArray[np.intp]) -> BoolArray:
    """Whether each (i, j, k) belongs to them."""
    found = np.zeros(len(voxels), bool)
    for axis in {plane.axis for plane in masks}:
        numbers, (x, y) = voxels[:, axis.number], np.delete(voxels, axis.number, axis=1).T
        for n in np.unique(numbers).tolist():
            if mask := masks.get(SliceIndex(axis, n)):
                (rows, columns), box = mask.box, mask.box
                near = (numbers == n) & (y >= rows.start) & (y < rows.stop)
                near &= (x >= columns.start) & (x < columns.stop)
                found[near] |= mask.pixels()[y[near] - box.top, x[near] - box.left]
    return found


def interior_point(masks: MaskStack) -> dict[Axis, int]:
    """A voxel in the middle of the largest slice."""
    plane, mask = max(masks.items(), key=lambda each: each[1].area)
    rows, columns = mask.pixels().nonzero()
    row = int(rows[len(rows) // 2])
    on_row = columns[rows == row]
    x, y = plane.axis.in_plane
    column = int(on_row[len(on_row) // 2])
    return {x: mask.box.left + column, y: mask.box.top + row, plane.axis: plane.slice}


def intersects(first: MaskStack, second: MaskStack) -> bool:
    """Whether they share a voxel. Both lie across one axis."""
    return any(first[plane].dice(second[plane]) for plane in first.keys() & second.keys())


def union(first: MaskStack, second: MaskStack) -> MaskStack:
    both = {**first, **second}
    for plane in first.keys() & second.keys():
        if first[plane].area:
            box = box_around([first[plane], second[plane]])
            pixels = first[plane].within(box) | second[plane].within(box)
            both[plane] = SliceMask.of(pixels, box.top, box.left)
    return both


def from_indices(indices: NDArray[np.intp], grid: Grid) -> MaskStack:
    """The voxels at ascending flat `indices`, as slices across k."""
    depth, height, width = grid.shape
    starts = np.searchsorted(indices, np.arange(depth + 1) * height * width)
    masks = {}
    for k in np.flatnonzero(np.diff(starts)).tolist():
        pixels = np.zeros((height, width), bool)
        pixels.ravel()[indices[starts[k] : starts[k + 1]] - k * height * width] = True
        masks[SliceIndex(Axis.K, k)] = SliceMask.of(pixels)
    return masks


def _index_of(plane: SliceIndex, mask: SliceMask) -> list[slice]:
    index = list(mask.box)
    index.insert(plane.axis.dimension, slice(plane.slice, plane.slice + 1))
    return index
