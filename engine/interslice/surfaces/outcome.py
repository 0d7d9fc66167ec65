"""Turns what a method found on its workspace into filled slices."""

from collections.abc import Iterator

import numpy as np

from interslice.contours import zero_crossings
from interslice.masks import SliceMask
from interslice.planes import Plane
from interslice.surfaces.crossing import honour_crossing
from interslice.surfaces.gaps import Filled, RegionGap
from interslice.surfaces.resampling import batch_size
from interslice.surfaces.workspace import Workspace
from interslice_kernels.runtime import Floats, Planes
from interslice_kernels.scores import doubts

_SHARPNESS = 2.0


def region_slices(
    gap: RegionGap, space: Workspace, scores: Planes, first: int, part: range
) -> Iterator[Filled]:
    """For a `part` of the scores, whose plane 0 is the slice `first`. Inside is below 0."""
    runtime, box = space.runtime, space.box
    doubt, step = doubts(runtime, scores, _SHARPNESS), batch_size(runtime, box.shape)
    corner = np.array([box.left, box.top], float)
    for batch in (part[n : n + step] for n in range(0, len(part), step)):
        fields = runtime.download(space.to_box(scores, batch))
        inside = fields < 0
        for n, pixels, rim in zip(batch, inside, zero_crossings(fields, inside), strict=True):
            plane, mask = Plane(gap.axis, first + n), SliceMask.of(pixels, box.top, box.left)
            mask = honour_crossing(runtime, mask, plane, gap.crossing, space.grid)
            yield Filled(gap, plane, float(doubt[n]), mask, rim + corner)


def region_slice(gap: RegionGap, plane: Plane, space: Workspace, score: Floats) -> Filled:
    return next(region_slices(gap, space, space.runtime.upload(score[None]), plane.slice, range(1)))
