"""Turns what a method found on its workspace into filled slices, each with its doubt."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from interslice._typing import Float32Array, Float64Array
from interslice.chunks import chunk_slices
from interslice.curves.contours import find_zero_crossings
from interslice.interpolation.constraints import honour_crossing_keys
from interslice.interpolation.parameters import DoubtParameters, FillParameters
from interslice.interpolation.resampling import choose_batch_size
from interslice.interpolation.workspace import Workspace
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.gaps import FilledSlice, RegionGap
from interslice_kernels.runtime import DeviceStack
from interslice_kernels.scores import estimate_doubt


def threshold_slices(
    gap: RegionGap,
    space: Workspace,
    scores: DeviceStack,
    first: int,
    part: range,
    parameters: FillParameters,
) -> Iterator[FilledSlice]:
    """Enlarge a `part` of the scores to the slices' own pixels, and take those below 0 as inside.

    Plane 0 of the scores is the slice `first`.
    """
    runtime, box = space.runtime, space.box
    doubts = estimate_doubt(runtime, scores, parameters.doubt.sharpness)
    corner = np.array([box.left, box.top], float)
    for batch in chunk_slices(len(part), choose_batch_size(runtime, box.shape)):
        fields = runtime.download(space.to_box(scores, part[batch]))
        inside = fields < 0
        for n, pixels, rim in zip(
            part[batch], inside, find_zero_crossings(fields, inside), strict=True
        ):
            plane, mask = (
                SliceIndex(gap.axis, first + n),
                SliceMask.from_pixels(pixels, box.top, box.left),
            )
            mask = honour_crossing_keys(
                runtime, mask, plane, gap.crossing, space.grid, parameters.crossing
            )
            yield FilledSlice(gap, plane, float(doubts[n]), mask, rim + corner)


def threshold_slice(
    gap: RegionGap,
    plane: SliceIndex,
    space: Workspace,
    score: Float32Array,
    parameters: FillParameters,
) -> FilledSlice:
    """Do the same for the score of a single slice, which is not yet on the device."""
    scores = space.runtime.upload(score[None])
    return next(threshold_slices(gap, space, scores, plane.slice, range(1), parameters))


def estimate_line_doubt(
    first: Float64Array, second: Float64Array, t: float, parameters: DoubtParameters
) -> float:
    """Estimate a line's doubt from how far apart the two keys would put its points.

    Its slice lies the fraction `t` of the way from the first key to the second.
    """
    # The median is taken because a line that only slides along itself parts at its ends.
    apart = np.median(np.hstack([KDTree(first).query(second)[0], KDTree(second).query(first)[0]]))
    error = 4 * t * (1 - t) * float(apart)
    return error / (error + parameters.half_doubt_distance)
