"""Cuts masks in two along a sheet."""

from collections.abc import Generator, Mapping

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.rasterise import fill_polygon
from interslice.image.grid import Grid
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex


class Cut:
    """The sheet goes on straight past its edges, so that it parts the whole volume.

    Its far side is the one toward the patient's right, front or head, whichever it faces most.
    """

    def __init__(self, lines: Mapping[SliceIndex, Float64Array], grid: Grid) -> None:
        self._grid, self._axis = grid, next(iter(lines)).axis
        self._slices = np.array([plane.slice for plane in lines])
        self._lines = list(lines.values())
        self._sides: dict[int, SliceMask] = {}
        x, y = (grid.affine[:3, each.number] for each in self._axis.in_plane)
        chord = np.sum([line[-1] - line[0] for line in self._lines], axis=0)
        dy, dx = grid.pixel_size(self._axis)
        normal = -chord[1] * dy * x / dx + chord[0] * dx * y / dy
        self._turn = 1 if normal[np.abs(normal).argmax()] > 0 else -1

    def split(self, masks: MaskStack) -> Generator[None, None, tuple[MaskStack, MaskStack]]:
        """The parts on the near side and on the far side."""
        near, far = {}, {}
        for plane, mask in masks.items():
            beyond, pixels = self._far_side(plane)[mask.box], mask.pixels()
            near[plane] = SliceMask.of(pixels & ~beyond, mask.box.top, mask.box.left)
            far[plane] = SliceMask.of(pixels & beyond, mask.box.top, mask.box.left)
            yield None
        return near, far

    def _far_side(self, plane: SliceIndex) -> BoolArray:
        count = self._grid.count(self._axis)
        crossed = [plane.slice] if plane.axis is self._axis else range(count)
        return read_section(
            {SliceIndex(self._axis, n): self._side(n) for n in crossed}, self._grid, plane
        )

    def _side(self, n: int) -> SliceMask:
        nearest = int(np.abs(self._slices - n).argmin())
        if nearest not in self._sides:
            line, (height, width) = self._lines[nearest], self._grid.slice_shape(self._axis)
            chord = line[-1] - line[0]
            along = chord * 4 * (height + width) / max(float(np.linalg.norm(chord)), 1e-9)
            across = self._turn * np.array([-along[1], along[0]])
            ahead, behind = line[-1] + along, line[0] - along
            polygon = np.vstack([line, ahead, ahead + across, behind + across, behind])
            self._sides[nearest] = SliceMask.of(fill_polygon(polygon, width, height))
        return self._sides[nearest]
