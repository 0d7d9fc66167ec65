"""Turns what a method found on its workspace into filled slices."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from interslice._typing import Float32Array, Float64Array
from interslice.curves.contours import zero_crossings
from interslice.interpolation.constraints import honour_crossing
from interslice.interpolation.resampling import batch_size
from interslice.interpolation.workspace import Workspace
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.gaps import FilledSlice, RegionGap
from interslice_kernels.runtime import DeviceStack
from interslice_kernels.scores import doubts

_SHARPNESS = 2.0


def region_slices(
    gap: RegionGap, space: Workspace, scores: DeviceStack, first: int, part: range
) -> Iterator[FilledSlice]:
    """For a `part` of the scores, whose plane 0 is the slice `first`. Inside is below 0."""
    runtime, box = space.runtime, space.box
    doubt, step = doubts(runtime, scores, _SHARPNESS), batch_size(runtime, box.shape)
    corner = np.array([box.left, box.top], float)
    for batch in (part[n : n + step] for n in range(0, len(part), step)):
        fields = runtime.download(space.to_box(scores, batch))
        inside = fields < 0
        for n, pixels, rim in zip(batch, inside, zero_crossings(fields, inside), strict=True):
            plane, mask = SliceIndex(gap.axis, first + n), SliceMask.of(pixels, box.top, box.left)
            mask = honour_crossing(runtime, mask, plane, gap.crossing, space.grid)
            yield FilledSlice(gap, plane, float(doubt[n]), mask, rim + corner)


def region_slice(
    gap: RegionGap, plane: SliceIndex, space: Workspace, score: Float32Array
) -> FilledSlice:
    return next(region_slices(gap, space, space.runtime.upload(score[None]), plane.slice, range(1)))


_HALF_DOUBT_PIXELS = 25


def doubt_of_guesses(first: Float64Array, second: Float64Array, t: float) -> float:
    """From how far apart the two keys would each put a line, a share `t` of the way between."""
    # The median, because a line that only slides along itself parts at its ends.
    apart = np.median(np.hstack([KDTree(first).query(second)[0], KDTree(second).query(first)[0]]))
    error = 4 * t * (1 - t) * float(apart)
    return error / (error + _HALF_DOUBT_PIXELS)
