"""Finds flow that is wide but too faint to see voxel by voxel, above all that in an aneurysm."""

from typing import NamedTuple

import numpy as np

from interslice._typing import Float32Array
from interslice.progress import Progress, Steps
from interslice.vessels.background import BLOCK, BackgroundModel
from interslice.vessels.parameters import SlowFlowParameters, VesselParameters
from interslice.vessels.pyramid import upsample
from interslice.vessels.tiles import split_into_tiles
from interslice_kernels.filters import Blur, dilate
from interslice_kernels.ridges import RidgeParameters, Wall, compute_wall_margin, find_ridge_cores
from interslice_kernels.runtime import DeviceStack, Runtime

_TILE_FRACTION = 0.5  # Tiles are smaller here, where the search needs the most memory.


class SlowFlow(NamedTuple):
    """The scores and wall margins of slow flow, at half the resolution. See `Candidates`."""

    scores: Float32Array
    margins: Float32Array


def find_slow_flow(
    runtime: Runtime,
    intact: Float32Array,
    blanked: Float32Array,
    background: BackgroundModel,
    wall: Wall,
    all_parameters: VesselParameters,
    progress: Progress,
) -> Steps[SlowFlow]:
    """Find slow flow in the contrast at half the resolution, with and without the bright vessels.

    This is quick, so it yields the same `progress` throughout.
    """
    parameters, blurred = all_parameters.slow_flow, np.empty_like(blanked)
    for tile in split_into_tiles(runtime, blanked.shape, parameters.blur_radius):
        tile_blurred = _blur(runtime, runtime.upload(blanked[tile.outer]), parameters)
        blurred[tile.own] = runtime.download(tile_blurred)[tile.inner]
        yield progress
    runtime.release()
    min_noise = np.float32(wall.min_level / parameters.min_peak_score)
    block_noise = np.maximum(background.estimate_noise(blurred, voxel_width=2), min_noise)

    scores, margins = blurred, np.empty_like(blanked)  # The scores reuse that memory.
    halo = 2 * parameters.blur_radius + max(parameters.core_distance + 1, parameters.peak_radius)
    for tile in split_into_tiles(runtime, blanked.shape, halo, _TILE_FRACTION):
        noise = runtime.download(upsample(runtime, block_noise, BLOCK // 2, tile.outer))
        tile_scores, votes = _vote(
            runtime,
            intact[tile.outer],
            blanked[tile.outer],
            noise,
            wall,
            parameters,
            all_parameters.ridge,
        )
        # A vote among neighbours drops the shells that the blur leaves around thin vessels.
        agreement = runtime.download(_blur(runtime, votes, parameters))
        scores[tile.own] = np.maximum(tile_scores[tile.inner], parameters.min_score)
        margins[tile.own] = agreement[tile.inner] / np.float32(parameters.majority)
        yield progress
    return SlowFlow(scores, margins)


def _blur(runtime: Runtime, volume: DeviceStack, parameters: SlowFlowParameters) -> DeviceStack:
    return Blur(runtime, parameters.sigma, parameters.blur_radius).volumes(volume, volume.depth)


def _vote(
    runtime: Runtime,
    intact: Float32Array,
    blanked: Float32Array,
    noise: Float32Array,
    wall: Wall,
    parameters: SlowFlowParameters,
    ridge: RidgeParameters,
) -> tuple[Float32Array, DeviceStack]:
    """Return the scores, and a mask that is 1 where a voxel by itself seems to be slow flow."""
    contrast = runtime.upload(blanked)
    blurred = _blur(runtime, contrast, parameters)
    half_blurred = Blur(runtime, parameters.sigma / 2).volumes(contrast, contrast.depth)
    peaks = dilate(runtime, blurred, parameters.peak_radius)
    scores = runtime.download(blurred) / noise
    sharper_peaks = runtime.download(dilate(runtime, half_blurred, parameters.peak_radius))
    sharper_peaks = sharper_peaks - parameters.noise_in_peak * noise
    votes = runtime.download(peaks) > np.maximum(
        parameters.min_peak_kept * sharper_peaks, parameters.min_peak_score * noise
    )
    votes &= scores > parameters.min_score
    # Without its bright core, a vessel's side would slope less and seem to reach further.
    for image in blurred, _blur(runtime, runtime.upload(intact), parameters):
        votes &= runtime.download(compute_wall_margin(runtime, image, peaks, wall)) > 1
    # A sheet, such as the scalp, is wide too, but it has no core like a tube's or a blob's.
    # With these thresholds, shape alone decides.
    zero, infinity = (runtime.upload(np.full_like(noise, level)) for level in (0, np.inf))
    cores = find_ridge_cores(runtime, blurred, blurred, zero, infinity, ridge)
    votes &= runtime.download(dilate(runtime, cores, parameters.core_distance)) > 0
    return scores, runtime.upload(votes)
