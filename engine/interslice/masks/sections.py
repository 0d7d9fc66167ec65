"""Cuts through a structure, which read the packed bits directly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.slice_mask import EMPTY, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, union

_Crossed = Sequence[tuple[int, SliceMask]]


class SectionReader:
    """Cuts some masks across one axis. Making one sorts them, so keep it for many cuts."""

    def __init__(self, masks: MaskStack, axis: Axis) -> None:
        self.masks, self._axis = masks, axis
        self._crossing: dict[Axis, list[tuple[int, SliceMask]]] = {}
        for (other, number), mask in masks.items():
            if other is not axis:
                self._crossing.setdefault(other, []).append((number, mask))

    def at(self, number: int) -> SliceMask:
        plane = SliceIndex(self._axis, number)
        found = self.masks.get(plane, EMPTY)
        for other, crossed in self._crossing.items():
            cut = _columns if self._axis is other.in_plane[0] else _rows
            first, start, lines = cut(crossed, number)
            if other is self._axis.in_plane[0]:
                part = SliceMask.of(lines.T, start, first)
            else:
                part = SliceMask.of(lines, first, start)
            found = union({plane: found}, {plane: part})[plane] if found.area else part
        return found


def _rows(crossed: _Crossed, y: int) -> tuple[int, int, BoolArray]:
    """Row `y` of each mask as a line of an array, after the first slice and x that it holds."""
    hit = [(n, mask) for n, mask in crossed if mask.box.top <= y < mask.box.bottom]
    start = min((mask.box.left for _, mask in hit), default=0)
    lines = {}
    for n, mask in hit:
        box = mask.box
        stride = (box.right - box.left + 7) // 8
        at, (blank, shift) = (y - box.top) * stride, divmod(box.left - start, 8)
        row = int.from_bytes(mask.bits[at : at + stride])
        lines[n] = (row << 8 - shift).to_bytes(blank + stride + 1)
    first, packed = _stacked(lines)
    return first, start, np.unpackbits(packed, axis=1).view(bool)


def _columns(crossed: _Crossed, x: int) -> tuple[int, int, BoolArray]:
    """The same for column `x`."""
    hit = [(n, mask) for n, mask in crossed if mask.box.left <= x < mask.box.right]
    start = min((mask.box.top for _, mask in hit), default=0)
    lines, bits = {}, {}
    for n, mask in hit:
        box = mask.box
        byte, bit = divmod(x - box.left, 8)
        lines[n] = bytes(box.top - start) + mask.bits[byte :: (box.right - box.left + 7) // 8]
        bits[n] = (0x80 >> bit).to_bytes()
    first, packed = _stacked(lines)
    return first, start, packed & _stacked(bits)[1] != 0


def _stacked(lines: dict[int, bytes]) -> tuple[int, NDArray[np.uint8]]:
    """The first slice, and a line for each from there to the last, filled out with zeros."""
    first, size = min(lines, default=0), max(map(len, lines.values()), default=1)
    numbers = range(first, max(lines, default=0) + 1)
    joined = b"".join(lines.get(n, b"").ljust(size, b"\0") for n in numbers)
    return first, np.frombuffer(joined, np.uint8).reshape(-1, size)


def read_section(masks: MaskStack, grid: Grid, cut: SliceIndex) -> BoolArray:
    """The whole slice `cut` of the union of `masks`."""
    return _whole_slice(SectionReader(masks, cut.axis), grid, cut)


def _whole_slice(cutter: SectionReader, grid: Grid, cut: SliceIndex) -> BoolArray:
    return cutter.at(cut.slice).within(Box.whole(grid.slice_shape(cut.axis)))


def subtract(masks: MaskStack, removed: MaskStack, grid: Grid) -> MaskStack:
    """Slices that lose nothing stay the same objects, which undo snapshots share."""
    left = dict(masks)
    cutters = {axis: SectionReader(removed, axis) for axis in {plane.axis for plane in masks}}
    for plane, mask in masks.items():
        gone = _whole_slice(cutters[plane.axis], grid, plane)[mask.box]
        if gone.any() and (gone & (pixels := mask.pixels())).any():
            left[plane] = SliceMask.of(pixels & ~gone, mask.box.top, mask.box.left)
    return {plane: mask for plane, mask in left.items() if mask.area}
