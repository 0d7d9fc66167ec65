"""Clicks and scribbles, by which the user says that some voxels are inside a region or outside."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Point
from interslice.curves.polyline import resample_by_arclength
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex

_SCRIBBLE_STEP = 0.5  # In pixels, so that a scribble skips no pixel on its way.


@dataclass(frozen=True)
class Click:
    """A point on a slice, or a scribble through several. Its (x, y) points lie within the image."""

    plane: SliceIndex
    points: tuple[Point, ...]
    is_inside: bool

    @cached_property
    def voxels(self) -> NDArray[np.intp]:
        """The (i, j, k) of each voxel that it touches, once each and in order along it."""
        line = np.array(self.points, float)
        if np.ptp(line, axis=0).any():
            line = resample_by_arclength(line, _SCRIBBLE_STEP)
        nearest = np.floor(self.plane.to_voxel_points(line) + 0.5).astype(np.intp)
        return nearest[np.sort(np.unique(nearest, axis=0, return_index=True)[1])]

    def touches(self, axis: Axis, first: int, last: int) -> bool:
        """Return whether it has a voxel strictly between two slices across `axis`."""
        numbers = self.voxels[:, axis.number]
        return bool(((first < numbers) & (numbers < last)).any())


def rasterise_clicks(clicks: Iterable[Click], axis: Axis, is_inside: bool) -> MaskStack:
    """Return the voxels that are clicked inside, or outside. On a voxel, the last click holds."""
    sides = {tuple(voxel): click.is_inside for click in clicks for voxel in click.voxels.tolist()}
    by_slice = defaultdict(list)
    for voxel, side in sides.items():
        if side == is_inside:
            by_slice[voxel[axis.number]].append(voxel)
    masks = {}
    for number, voxels in by_slice.items():
        x, y = axis.to_slice_points(np.array(voxels)).T
        box = Box.between((y.min(), x.min()), (y.max() + 1, x.max() + 1))
        pixels = np.zeros(box.shape, bool)
        pixels[y - box.top, x - box.left] = True
        masks[SliceIndex(axis, number)] = SliceMask.from_pixels(pixels, box.top, box.left)
    return masks
