"""The default preset's evidence: the contrast to the local background, smoothed along vessels."""

from collections.abc import Callable
from functools import partial

import numpy as np

from interslice._typing import Float32Array
from interslice.chunks import Chunk
from interslice.image.box import Box
from interslice.image.quantiles import median, quantiles
from interslice.progress import Steps
from interslice.vessels.background import BLOCK, BackgroundModel, robust_max
from interslice.vessels.evidence import (
    Candidates,
    Evidence,
    download_frames,
    estimate_frames,
    search_progress,
)
from interslice.vessels.mixture import Histogram, Mixture, fit_mixture, fit_single_background
from interslice.vessels.options import MixtureKind, VesselOptions
from interslice.vessels.parameters import VesselParameters
from interslice.vessels.pyramid import downsample_into, upsample
from interslice.vessels.roi import NoVesselsError, SearchRoi
from interslice.vessels.slow_flow import SlowFlow, find_slow_flow
from interslice.vessels.tiles import split_into_tiles
from interslice.vessels.walls import choose_slow_wall, choose_wall, measure_flatness
from interslice_kernels import contrasts
from interslice_kernels.filters import Blur, dilate
from interslice_kernels.orientation import TENSOR_RADIUS
from interslice_kernels.prior import Prior, smooth_along
from interslice_kernels.ridges import Wall, compute_wall_margin, find_ridge_cores
from interslice_kernels.runtime import DeviceStack, Runtime

# The fraction of the time that has passed after each stage, for the progress bar.
_SMOOTHED, _BLANKED, _SLOW_FLOW_FOUND = 0.5, 0.6, 0.7


def gather_default_evidence(
    runtime: Runtime, roi: SearchRoi, options: VesselOptions
) -> Steps[Evidence]:
    mixture, parts = yield from _ContrastAnalysis(runtime, roi, options).run()
    runtime.release()
    return Evidence.from_parts(roi, options, mixture, parts)


def _get_halo(parameters: VesselParameters) -> int:
    """Return how far beyond a tile its filters look, in voxels."""
    candidates = parameters.candidates
    to_core = max(candidates.ridge_radius + 1, candidates.mask_rim, candidates.border)
    return max(
        TENSOR_RADIUS + parameters.smoothing.passes,
        to_core + candidates.core_distance,
        parameters.walls.peak_radius,
    )


class _ContrastAnalysis:
    """Finds the mixture and the candidates of a region, in three passes over its tiles.

    To save memory, only the smoothed contrast is kept for every voxel. Each pass works out again
    whatever else it needs.
    """

    def __init__(self, runtime: Runtime, roi: SearchRoi, options: VesselOptions) -> None:
        self._runtime, self._roi, self._options = runtime, roi, options
        self._parameters = options.parameters
        self._background = BackgroundModel(roi, self._parameters)
        all_tiles = split_into_tiles(runtime, roi.shape, _get_halo(self._parameters))
        self._tiles = [tile for tile in all_tiles if roi.inside[tile.own].any()]
        self._smoothed = np.zeros(roi.shape, np.float32)
        self._contrast_sample = np.empty_like(roi.sample)

    def run(self) -> Steps[tuple[Mixture, list[Candidates]]]:
        roi, background, parameters = self._roi, self._background, self._parameters
        yield from self._map_tiles(self._smooth_tile, 0, _SMOOTHED)
        noise = background.estimate_noise(self._smoothed, voxel_width=1)
        sample = self._smoothed[roi.sample_points]
        self._peak = peak = self._measure_peak(sample, background.median(noise))
        if peak <= 0:
            raise NoVesselsError("Nothing in the region stands out from its surroundings.")
        self._noise = np.maximum(noise, np.float32(parameters.background.min_noise * peak))
        yield search_progress(_SMOOTHED)

        mixture = self._fit_mixture(sample)
        flatness = measure_flatness(roi, self._smoothed, peak, parameters.profile)
        slow_flow = None
        if not roi.is_isolated:
            slow_wall = choose_slow_wall(flatness, peak, mixture.is_speed_image, parameters.walls)
            slow_flow = yield from self._find_slow_flow(slow_wall)

        has_range = self._options.intensity_range is not None
        is_cut = has_range and background.median_level < parameters.walls.cut_level
        wall = choose_wall(flatness, peak, is_cut, parameters.walls)
        parts: list[Candidates] = []
        collect = partial(self._collect_candidates, parts, wall, slow_flow)
        yield from self._map_tiles(collect, _SLOW_FLOW_FOUND, 1)
        return mixture, parts

    def _map_tiles(self, work: Callable[[Chunk], None], start: float, end: float) -> Steps[None]:
        """Do `work` on every tile, while the progress goes from `start` to `end`."""
        self._runtime.release()
        for done, tile in enumerate(self._tiles):
            yield search_progress(start + (end - start) * done / len(self._tiles))
            work(tile)
        self._runtime.release()

    def _subtract_background(self, box: Box) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """Return the contrast in a box, its background, and a mask that is 1 outside the region."""
        runtime, roi = self._runtime, self._roi
        values, outside = runtime.upload(roi.values(box)), runtime.upload(~roi.inside[box])
        level = self._background.interpolate_level(runtime, box)
        contrasts.subtract_and_blank(runtime, values, values, level, 1.0, outside)
        return values, level, outside

    def _interpolate_noise(self, box: Box) -> DeviceStack:
        return upsample(self._runtime, self._noise, BLOCK, box)

    def _smooth_tile(self, tile: Chunk) -> None:
        """Store the tile's contrast, smoothed along the vessels, and a sample of it as it was."""
        runtime, roi, smoothing = self._runtime, self._roi, self._parameters.smoothing
        contrast, *_ = self._subtract_background(tile.outer)
        frames = estimate_frames(runtime, contrast, self._options)
        along_axis = Prior(
            smoothing.distance_sigma, smoothing.angle_sigma, smoothing.neighbour_weight, beta2=0
        )
        smoothed = smooth_along(
            runtime, contrast, frames, along_axis, smoothing.own_weight, smoothing.passes
        )
        positions, points = roi.find_samples_in(tile.own)
        self._contrast_sample[positions] = runtime.download(contrast)[tile.inner][points]
        own = runtime.download(smoothed)[tile.inner]
        np.copyto(self._smoothed[tile.own], own, where=roi.inside[tile.own])

    def _measure_peak(self, sample: Float32Array, noise: float) -> float:
        """Return the contrast of the brightest vessels, not of a marker that outshines them."""
        parameters = self._parameters.peak
        peak = robust_max(self._smoothed, parameters)
        vessels = sample[sample > parameters.vessel_score * noise]
        if not vessels.size:
            return peak
        expected = parameters.peak_over_quantile * quantiles(vessels, parameters.vessel_quantile)[0]
        return expected if peak > parameters.marker_ratio * expected else peak

    def _fit_mixture(self, smoothed_sample: Float32Array) -> Mixture:
        """Fit a mixture to the image as it would be if its background and its noise were even."""
        roi, background, parameters = self._roi, self._background, self._parameters.mixture
        noise = self._noise[tuple(coordinates // BLOCK for coordinates in roi.sample_points)]
        evened = roi.dither(self._contrast_sample) * (background.median(self._noise) / noise)
        evened = evened[evened <= max(1 - background.median_level, median(evened))]
        histogram = Histogram.from_values(background.median_level + evened, parameters.bins)
        if self._options.mixture is MixtureKind.AUTO:
            mixture = fit_single_background(histogram, parameters)
        else:
            mixture = fit_mixture(histogram, self._options.mixture, parameters)
        # Smoothing brings out vessels that noise hides from the histogram.
        visible = float(np.mean(smoothed_sample > parameters.vessel_score * noise))
        weight = min(max(visible, mixture.vessel_weight), parameters.max_vessels)
        return mixture.with_vessel_weight(weight)

    def _find_slow_flow(self, wall: Wall) -> Steps[SlowFlow]:
        runtime, shape, parameters = self._runtime, self._roi.shape, self._parameters.slow_flow
        intact, blanked = np.zeros((2, *((count + 1) // 2 for count in shape)), np.float32)
        bright_limits = parameters.bright_score, parameters.bright_contrast * self._peak

        def downsample_tile(tile: Chunk) -> None:
            box = tile.own.grow(parameters.blank_margin, shape)
            contrast, *_ = self._subtract_background(box)
            bright = runtime.upload(self._smoothed[box])
            contrasts.mark_bright_voxels(
                runtime, bright, bright, self._interpolate_noise(box), *bright_limits
            )
            downsample_into(runtime, intact, contrast, Chunk(tile.own, box))
            # The blur of bright vessels would drown their faint neighbours.
            bright = dilate(runtime, bright, parameters.blank_margin)
            contrasts.subtract_and_blank(runtime, contrast, contrast, contrast, 0.0, bright)
            downsample_into(runtime, blanked, contrast, Chunk(tile.own, box))

        yield from self._map_tiles(downsample_tile, _SMOOTHED, _BLANKED)
        progress = search_progress(_BLANKED)
        return (
            yield from find_slow_flow(
                runtime, intact, blanked, self._background, wall, self._parameters, progress
            )
        )

    def _compute_core_thresholds(
        self, box: Box, noise: DeviceStack
    ) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """Return the contrast in a box, and what a core must exceed with and without its shape."""
        runtime, parameters = self._runtime, self._parameters.candidates
        contrast, level, outside = self._subtract_background(box)
        rim = dilate(runtime, outside, parameters.mask_rim)
        border = [
            parameters.border if count > parameters.thin_slab else 0 for count in self._roi.shape
        ]
        limits = parameters.core_score, self._background.sure_vessel_level(self._peak)
        tubular, sure = level, rim  # The kernel reads each voxel before it overwrites it.
        contrasts.compute_core_levels(runtime, tubular, sure, noise, level, rim, *limits, border)
        return contrast, tubular, sure

    def _score_voxels(
        self, box: Box, wall: Wall, slow_flow: SlowFlow | None
    ) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """Return the contrast, the scores and the margins in a box. A margin of 0 rules out."""
        runtime, parameters = self._runtime, self._parameters.candidates
        # Names are reused so that each buffer is freed as soon as it has served.
        scores = self._interpolate_noise(box)  # The last kernel turns the noise into scores.
        contrast, tubular, sure = self._compute_core_thresholds(box, scores)
        smoothed = runtime.upload(self._smoothed[box])
        blur = Blur(runtime, parameters.ridge_sigma, parameters.ridge_radius)
        cores = blur.volumes(smoothed, smoothed.depth)
        cores = find_ridge_cores(runtime, smoothed, cores, tubular, sure, self._parameters.ridge)
        del tubular, sure
        cores = dilate(runtime, cores, parameters.core_distance)
        peak_radius = self._parameters.walls.peak_radius
        margins = compute_wall_margin(
            runtime, smoothed, dilate(runtime, smoothed, peak_radius), wall
        )
        slow = [upsample(runtime, halved, 2, box) for halved in slow_flow or ()]
        limits = parameters.min_score, parameters.min_margin
        contrasts.pick_candidates(runtime, scores, margins, smoothed, cores, slow, *limits)
        return contrast, scores, margins

    def _collect_candidates(
        self, parts: list[Candidates], wall: Wall, slow_flow: SlowFlow | None, tile: Chunk
    ) -> None:
        """Append the tile's candidates to `parts`. The first tile appends even if it has none."""
        runtime, allowed = self._runtime, self._roi.allowed[tile.own]
        if not allowed.any():
            return
        contrast, scores, margins = self._score_voxels(tile.outer, wall, slow_flow)
        own_scores = runtime.download(scores)[tile.inner]
        own_margins = runtime.download(margins)[tile.inner]
        is_candidate = (own_margins > 0) & allowed
        if is_candidate.any() or not parts:
            frames = estimate_frames(runtime, contrast, self._options, margins)
            arrays = own_scores, own_margins, download_frames(runtime, frames, tile)
            parts.append(Candidates.from_arrays(is_candidate, tile.own, self._roi, *arrays))
