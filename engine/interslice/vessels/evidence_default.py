"""The default evidence: contrast to the local background, smoothed along the vessels."""

from collections.abc import Callable
from functools import partial

import numpy as np

from interslice._typing import Float32Array
from interslice.chunks import Chunk
from interslice.image.box import Box
from interslice.image.quantiles import quantiles
from interslice.progress import Steps
from interslice.vessels.background import BLOCK, BackgroundModel, brightest
from interslice.vessels.evidence import Candidates, Evidence, frames_of, own_frames, search_progress
from interslice.vessels.mixture import Histogram, Mixture, fit, fit_one_tissue
from interslice.vessels.options import MixtureKind, VesselOptions
from interslice.vessels.pyramid import enlarged, halve_into
from interslice.vessels.roi import NoVesselsError, SearchRoi
from interslice.vessels.slow_flow import slow_flow
from interslice.vessels.tiles import tiles
from interslice.vessels.walls import fine_wall, flatness, wide_wall
from interslice_kernels.filters import Blur, dilate
from interslice_kernels.orientation import REACH
from interslice_kernels.prior import Prior, smooth_along
from interslice_kernels.ridges import Wall, ridge_cores, wall_margin
from interslice_kernels.runtime import DeviceStack, Runtime

LEAST_MARGIN = 0.6
_ALONG_AXIS, _OWN_WEIGHT, _PASSES = Prior(beta1=5, beta2=0), 5, 2
_RIDGE_SIGMA, _RIDGE_RADIUS, _CORE_REACH = 1.3, 3, 2
# In deviations of the noise.
_LEAST_SCORE, _CORE_SCORE, _BRIGHT_SCORE, _DARK_OUTLIER = 1.2, 3.7, 14, 5
# In shares of the brightest vessels' contrast.
_LEAST_NOISE, _SLOW = 1 / 300, 1 / 3
_CUT_OFF = 0.02  # Of the values' span.
_PEAK_OVER_MOST, _OUTSHINES = 1.5, 2.5
_THIN_SLAB = 12  # Slices.
_SMOOTHED, _BLANKED, _SLOW_FOUND = 0.5, 0.6, 0.7  # Shares of the time.


def contrast_evidence(
    runtime: Runtime, region: SearchRoi, options: VesselOptions
) -> Steps[Evidence]:
    mixture, parts = yield from _Analysis(runtime, region, options).steps()
    runtime.release()
    return Evidence.of(region, options, mixture, parts)


class _Analysis:
    """Only the smoothed contrast is kept for every voxel. Tiles work the rest out again."""

    def __init__(self, runtime: Runtime, region: SearchRoi, options: VesselOptions) -> None:
        self._runtime, self._region, self._options = runtime, region, options
        self._background = BackgroundModel(region)
        every = tiles(runtime, region.shape, REACH + _PASSES)
        self._tiles = [tile for tile in every if region.inside[tile.own].any()]
        self._smooth = np.zeros(region.shape, np.float32)
        self._raw_sample = np.empty_like(region.sample)

    def steps(self) -> Steps[tuple[Mixture, list[Candidates]]]:
        region, background = self._region, self._background
        yield from self._each_tile(self._smooth_along_vessels, 0, _SMOOTHED)
        noise = background.noise_of(self._smooth, 1)
        sample = self._smooth[region.sampled]
        self._top = self._vessel_contrast(sample, background.typical(noise))
        if self._top <= 0:
            raise NoVesselsError("Nothing in the region stands out from its surroundings.")
        self._noise = np.maximum(noise, np.float32(_LEAST_NOISE * self._top))
        yield search_progress(_SMOOTHED)
        mixture, flat = self._mixture(sample), flatness(region, self._smooth, self._top)
        is_cut = bool(self._options.intensity_range) and background.typical_level < _CUT_OFF
        slow: tuple[Float32Array, ...] = ()
        if not region.is_isolated:
            slow = yield from self._slow_flow(wide_wall(flat, self._top, mixture.is_of_speeds))
        parts: list[Candidates] = []
        gather = partial(self._gather, parts, fine_wall(flat, self._top, is_cut), slow)
        yield from self._each_tile(gather, _SLOW_FOUND, 1)
        return mixture, parts

    def _each_tile(self, work: Callable[[Chunk], None], start: float, end: float) -> Steps[None]:
        self._runtime.release()
        for done, tile in enumerate(self._tiles):
            yield search_progress(start + (end - start) * done / len(self._tiles))
            work(tile)
        self._runtime.release()

    def _raw(self, box: Box) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """The contrast to the background, that background, and 1 outside the region."""
        runtime, region = self._runtime, self._region
        values, outside = runtime.upload(region.values(box)), runtime.upload(~region.inside[box])
        level = self._background.level(runtime, box)
        runtime.launch("blanked_difference", values, values, level, 1.0, outside)
        return values, level, outside

    def _smooth_along_vessels(self, tile: Chunk) -> None:
        runtime, region = self._runtime, self._region
        raw, *_ = self._raw(tile.outer)
        frames = frames_of(runtime, raw, self._options.tensor_used)
        smooth = smooth_along(runtime, raw, frames, _ALONG_AXIS, _OWN_WEIGHT, _PASSES)
        numbers, points = region.sampled_in(tile.own)
        self._raw_sample[numbers] = runtime.download(raw)[tile.inner][points]
        found = runtime.download(smooth)[tile.inner]
        np.copyto(self._smooth[tile.own], found, where=region.inside[tile.own])

    def _vessel_contrast(self, sample: Float32Array, noise: float) -> float:
        """That of the brightest vessels, and not of a clip or a marker that outshines them."""
        plain, top = sample[sample > _BRIGHT_SCORE / 2 * noise], brightest(self._smooth)
        expected = _PEAK_OVER_MOST * quantiles(plain, 0.85)[0] if plain.size else top
        return expected if top > _OUTSHINES * expected else top

    def _mixture(self, smooth_sample: Float32Array) -> Mixture:
        """Of the image as it would be if its background and its noise were even."""
        region, background = self._region, self._background
        noise = self._noise[tuple(each // BLOCK for each in region.sampled)]
        even = region.dithered(self._raw_sample) * (background.typical(self._noise) / noise)
        (low, middle), kind = quantiles(even, 0.16, 0.5), self._options.mixture
        # Fat and air at the edge of a mask are neither background nor vessel.
        even = even[even >= middle - _DARK_OUTLIER * (middle - low)]
        even = even[even <= max(1 - background.typical_level, middle)]
        histogram = Histogram.of(background.typical_level + even)
        mixture = fit_one_tissue(histogram) if kind is MixtureKind.AUTO else fit(histogram, kind)
        # Noise hides vessels from the histogram that smoothing brings out.
        return mixture.with_vessels(float(np.mean(smooth_sample > _CORE_SCORE * noise)))

    def _slow_flow(self, wall: Wall) -> Steps[tuple[Float32Array, Float32Array]]:
        runtime = self._runtime
        everything, faint = np.zeros((2, *((n + 1) // 2 for n in self._region.shape)), np.float32)

        def halve(tile: Chunk) -> None:
            box = tile.own.grow(_CORE_REACH, self._region.shape)
            (raw, *_), bright = self._raw(box), runtime.upload(self._smooth[box])
            least = _BRIGHT_SCORE, _SLOW * self._top
            runtime.launch("stands_out", bright, bright, self._noise_in(box), *least)
            halve_into(runtime, everything, raw, box, tile.own)
            # The blur of bright vessels would drown their faint neighbours.
            bright = dilate(runtime, bright, _CORE_REACH)
            runtime.launch("blanked_difference", raw, raw, raw, 0.0, bright)
            halve_into(runtime, faint, raw, box, tile.own)

        yield from self._each_tile(halve, _SMOOTHED, _BLANKED)
        return (yield from slow_flow(runtime, everything, faint, self._background, wall, _BLANKED))

    def _noise_in(self, box: Box) -> DeviceStack:
        return enlarged(self._runtime, self._noise, BLOCK, box)

    def _core_levels(
        self, box: Box, noise: DeviceStack
    ) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """The contrast, and the two thresholds of `ridge_cores`."""
        runtime, (raw, level, outside) = self._runtime, self._raw(box)
        # The rim of a mask often takes in some of the wall around it.
        rim = dilate(runtime, outside, _CORE_REACH + 1)
        # Filters repeat the outermost voxels, which folds a slanting sheet into a ridge.
        border = [_CORE_REACH * (count > _THIN_SLAB) for count in self._region.shape]
        levels = _CORE_SCORE, self._background.surely_vessel(self._top)
        least, sure = level, rim  # Each voxel is read before it is written.
        runtime.launch("core_levels", least, sure, noise, level, rim, *levels, *border, rim.depth)
        return raw, least, sure

    def _margins(
        self, box: Box, wall: Wall, slow: tuple[Float32Array, ...]
    ) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """The contrast, the scores, and the margins, which are 0 where there is no candidate."""
        runtime, scores = self._runtime, self._noise_in(box)
        (raw, *levels), smooth = self._core_levels(box, scores), runtime.upload(self._smooth[box])
        near = Blur(runtime, _RIDGE_SIGMA, _RIDGE_RADIUS).volumes(smooth, smooth.depth)
        near = ridge_cores(runtime, smooth, near, levels.pop(0), levels.pop())
        near = dilate(runtime, near, _CORE_REACH)
        margins = wall_margin(runtime, smooth, dilate(runtime, smooth, _CORE_REACH), wall)
        wide = [enlarged(runtime, each, 2, box) for each in slow] or [near, near]
        least = int(bool(slow)), _LEAST_SCORE, LEAST_MARGIN
        runtime.launch("pick_candidates", scores, margins, smooth, near, *wide, *least)
        return raw, scores, margins

    def _gather(
        self, parts: list[Candidates], wall: Wall, slow: tuple[Float32Array, ...], tile: Chunk
    ) -> None:
        runtime, allowed = self._runtime, self._region.allowed[tile.own]
        if not allowed.any():
            return
        raw, scores, margins = self._margins(tile.outer, wall, slow)
        found = [runtime.download(each)[tile.inner] for each in (scores, margins)]
        chosen = (found[1] > 0) & allowed
        if chosen.any() or not parts:
            frames = frames_of(runtime, raw, self._options.tensor_used, wanted=margins)
            own = own_frames(runtime, frames, tile)
            parts.append(Candidates.of(chosen, tile.own, self._region, found[0], found[1], own))
