"""Cuts masks in two along a sheet."""

from collections.abc import Mapping

import numpy as np

from interslice._typing import BoolArray, Float64Array
from interslice.curves.rasterise import fill_polygon
from interslice.image.grid import Grid
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.progress import Steps


class Cut:
    """A sheet that divides the whole volume into a near side and a far side.

    The sheet is given as its line on each slice, and goes on straight past its edges. Its far side
    is the one toward the patient's right, front or head, whichever it faces most.
    """

    def __init__(self, lines: Mapping[SliceIndex, Float64Array], grid: Grid) -> None:
        self._grid, self._axis = grid, next(iter(lines)).axis
        self._slices = np.array([plane.slice for plane in lines])
        self._lines = list(lines.values())
        self._far_sides: dict[int, SliceMask] = {}
        x, y = (grid.affine[:3, axis.number] for axis in self._axis.in_plane)
        chord = np.sum([line[-1] - line[0] for line in self._lines], axis=0)
        dy, dx = grid.pixel_size(self._axis)
        normal = -chord[1] * dy * x / dx + chord[0] * dx * y / dy
        self._normal_sign = 1 if normal[np.abs(normal).argmax()] > 0 else -1

    def split(self, masks: MaskStack) -> Steps[tuple[MaskStack, MaskStack]]:
        """Divide `masks` into the part on the near side and the part on the far side."""
        near, far = {}, {}
        for plane, mask in masks.items():
            is_far, pixels = self._read_far_side(plane)[mask.box], mask.pixels()
            near[plane] = SliceMask.from_pixels(pixels & ~is_far, mask.box.top, mask.box.left)
            far[plane] = SliceMask.from_pixels(pixels & is_far, mask.box.top, mask.box.left)
            yield None
        return near, far

    def _read_far_side(self, plane: SliceIndex) -> BoolArray:
        """Return the pixels on the far side, for a whole slice across any axis."""
        crossed = [plane.slice] if plane.axis is self._axis else range(self._grid.count(self._axis))
        sides = {SliceIndex(self._axis, number): self._far_side(number) for number in crossed}
        return read_section(sides, self._grid, plane)

    def _far_side(self, number: int) -> SliceMask:
        """Return the far side of the line that is nearest to one of the sheet's own slices."""
        nearest = int(np.abs(self._slices - number).argmin())
        if nearest not in self._far_sides:
            line, (height, width) = self._lines[nearest], self._grid.slice_shape(self._axis)
            chord = line[-1] - line[0]
            along = chord * 4 * (height + width) / max(float(np.linalg.norm(chord)), 1e-9)
            across = self._normal_sign * np.array([-along[1], along[0]])
            ahead, behind = line[-1] + along, line[0] - along
            polygon = np.vstack([line, ahead, ahead + across, behind + across, behind])
            self._far_sides[nearest] = SliceMask.from_pixels(fill_polygon(polygon, width, height))
        return self._far_sides[nearest]
