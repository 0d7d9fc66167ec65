"""Finds what is too faint voxel by voxel but wide, above all the slow flow in an aneurysm."""

import numpy as np

from interslice._typing import Float32Array
from interslice.progress import Steps
from interslice.vessels.background import BLOCK, BackgroundModel
from interslice.vessels.evidence import search_progress
from interslice.vessels.pyramid import enlarged
from interslice.vessels.tiles import tiles
from interslice_kernels.filters import Blur, dilate
from interslice_kernels.ridges import Wall, ridge_cores, wall_margin
from interslice_kernels.runtime import DeviceStack, Runtime

# Lengths are in pairs of voxels, and scores in deviations of the noise.
_SIGMA, _RADIUS = 1.15, 4
_PEAK_REACH = _CORE_REACH = 3
_REACH = 2 * _RADIUS + _CORE_REACH + 1
_LEAST_SCORE, _CORE_SCORE, _LEAST_PEAK = 2.5, 6, 8
_LEAST_WIDTH = 0.55  # The share of its peak that a structure keeps as the blur doubles.
_NOISE_IN_PEAK = 3  # What noise adds to the peak under the lesser blur.
_MAJORITY = 0.4
_TILE_SHARE = 0.5  # Memory is at its peak here.


def slow_flow(
    runtime: Runtime,
    everything: Float32Array,
    faint: Float32Array,
    background: BackgroundModel,
    wall: Wall,
    done: float,
) -> Steps[tuple[Float32Array, Float32Array]]:
    """Scores and wall margins, all at half the resolution. `faint` lacks the bright vessels.

    It is quick, and yields the same share `done` throughout.
    """
    scores = np.empty_like(faint)
    for tile in tiles(runtime, faint.shape, _RADIUS):
        wide = _blurred(runtime, runtime.upload(faint[tile.outer]))
        scores[tile.own] = runtime.download(wide)[tile.inner]
        yield search_progress(done)
    runtime.release()
    blocks = np.maximum(background.noise_of(scores, 2), np.float32(wall.least / _LEAST_PEAK))
    margins = np.empty_like(faint)
    for tile in tiles(runtime, faint.shape, _REACH, _TILE_SHARE):
        noise = runtime.download(enlarged(runtime, blocks, BLOCK // 2, tile.outer))
        found, votes = _votes(runtime, everything[tile.outer], faint[tile.outer], noise, wall)
        # A vote among neighbours drops the shells that blur leaves around thin vessels.
        majority = runtime.download(_blurred(runtime, votes))
        scores[tile.own] = np.maximum(found[tile.inner], _LEAST_SCORE)
        margins[tile.own] = majority[tile.inner] / np.float32(_MAJORITY)
        yield search_progress(done)
    return scores, margins


def _blurred(runtime: Runtime, volume: DeviceStack) -> DeviceStack:
    return Blur(runtime, _SIGMA, _RADIUS).volumes(volume, volume.depth)


def _votes(
    runtime: Runtime, everything: Float32Array, faint: Float32Array, noise: Float32Array, wall: Wall
) -> tuple[Float32Array, DeviceStack]:
    """The scores, and 1 where a voxel by itself seems to be slow flow."""
    pairs = runtime.upload(faint)
    wide, narrow = _blurred(runtime, pairs), Blur(runtime, _SIGMA / 2).volumes(pairs, pairs.depth)
    peaks, scores = dilate(runtime, wide, _PEAK_REACH), runtime.download(wide) / noise
    narrow_peak = runtime.download(dilate(runtime, narrow, _PEAK_REACH)) - _NOISE_IN_PEAK * noise
    votes = runtime.download(peaks) > np.maximum(_LEAST_WIDTH * narrow_peak, _LEAST_PEAK * noise)
    votes &= scores > _LEAST_SCORE
    # Without its bright core, a vessel's side would slope less and seem to reach further.
    for each in wide, _blurred(runtime, runtime.upload(everything)):
        votes &= runtime.download(wall_margin(runtime, each, peaks, wall)) > 1
    # A sheet, such as the scalp, is wide too. It has no core that is a tube's or a blob's.
    least, never = runtime.upload(_CORE_SCORE * noise), runtime.upload(np.full_like(noise, np.inf))
    cores = ridge_cores(runtime, wide, wide, least, never)
    votes &= runtime.download(dilate(runtime, cores, _CORE_REACH)) > 0
    return scores, runtime.upload(votes)
