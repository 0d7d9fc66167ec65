"""Finds what is too faint voxel by voxel but wide, above all the slow flow in an aneurysm."""

import numpy as np

from interslice.vessels.background import BLOCK, Background
from interslice.vessels.blocks import enlarged
from interslice.vessels.boxes import whole
from interslice_kernels.filters import Blur, dilate
from interslice_kernels.ridges import Wall, ridge_cores, wall_margin
from interslice_kernels.runtime import Floats, Runtime

# Lengths are in pairs of voxels, and scores in deviations of the noise.
_SIGMA = 1.15
_PEAK_REACH = _CORE_REACH = 3
_LEAST_SCORE, _CORE_SCORE, _LEAST_PEAK = 2.5, 6, 8
_LEAST_WIDTH = 0.55  # The share of its peak that a structure keeps as the blur doubles.
_NOISE_IN_PEAK = 3  # What noise adds to the peak under the lesser blur.
_MAJORITY = 0.4


def slow_flow(
    runtime: Runtime, everything: Floats, faint: Floats, background: Background, wall: Wall
) -> tuple[Floats, Floats]:
    """Scores and wall margins, all at half the resolution. `faint` lacks the bright vessels."""
    pairs = runtime.upload(faint)
    wide, narrow = (Blur(runtime, _SIGMA / n).volumes(pairs, pairs.depth) for n in (1, 2))
    peaks, narrow_peaks = (dilate(runtime, each, _PEAK_REACH) for each in (wide, narrow))
    # Without its bright core, a vessel's side would slope less and seem to reach further.
    intact = Blur(runtime, _SIGMA).volumes(runtime.upload(everything), pairs.depth)
    margins = (runtime.download(wall_margin(runtime, each, peaks, wall)) for each in (wide, intact))
    margin = np.minimum(next(margins), next(margins))
    contrast, peak = runtime.download(wide), runtime.download(peaks)
    noise = np.maximum(background.noise_of(contrast, 2), np.float32(wall.least / _LEAST_PEAK))
    noise = enlarged(noise, BLOCK // 2, whole(contrast.shape))
    scores = contrast / noise
    narrow_peak = runtime.download(narrow_peaks) - _NOISE_IN_PEAK * noise
    is_wide = (peak > _LEAST_WIDTH * narrow_peak) & (peak > _LEAST_PEAK * noise)
    # A sheet, such as the scalp, is wide too. It has no core that is a tube's or a blob's.
    least, never = runtime.upload(_CORE_SCORE * noise), runtime.upload(np.full_like(noise, np.inf))
    cores = ridge_cores(runtime, wide, wide, least, never)
    is_wide &= runtime.download(dilate(runtime, cores, _CORE_REACH)) > 0
    votes = runtime.upload((is_wide & (margin > 1) & (scores > _LEAST_SCORE)).astype(np.float32))
    # A vote among neighbours drops the shells that blur leaves around thin vessels.
    majority = runtime.download(Blur(runtime, _SIGMA).volumes(votes, votes.depth))
    return np.maximum(scores, _LEAST_SCORE), majority / np.float32(_MAJORITY)
