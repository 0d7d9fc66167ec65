"""The default evidence: contrast to the local background, smoothed along the vessels."""

import numpy as np

from interslice.vessels.background import BLOCK, Background, brightest
from interslice.vessels.blocks import enlarged, halved
from interslice.vessels.boxes import Index, Tile, tiles
from interslice.vessels.evidence import Candidates, Evidence, Steps, frames_of, own_frames
from interslice.vessels.mixture import Histogram, Mixture, fit, fit_one_tissue
from interslice.vessels.morphology import dilated
from interslice.vessels.options import MixtureKind, Options
from interslice.vessels.region import NoVesselsError, Region
from interslice.vessels.slow_flow import slow_flow
from interslice.vessels.walls import fine_wall, flatness, wide_wall
from interslice_kernels.filters import Blur, dilate
from interslice_kernels.orientation import REACH
from interslice_kernels.prior import Prior, smooth_along
from interslice_kernels.ridges import Wall, ridge_cores, wall_margin
from interslice_kernels.runtime import Floats, Planes, Runtime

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
_FIRST_PASS = 0.6  # Its share of the time.


def contrast_evidence(runtime: Runtime, region: Region, options: Options) -> Steps[Evidence]:
    return _Analysis(runtime, region, options).steps()


class _Analysis:
    def __init__(self, runtime: Runtime, region: Region, options: Options) -> None:
        self._runtime, self._region, self._options = runtime, region, options
        self._background = Background(region)
        shape = region.values.shape
        self._tiles = [
            tile for tile in tiles(shape, REACH + _PASSES) if region.inside[tile.own].any()
        ]
        self._raw, self._smooth = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self._frames = np.empty((2, *shape), np.float32)

    def steps(self) -> Steps[Evidence]:
        region, background, count = self._region, self._background, len(self._tiles)
        for done, tile in enumerate(self._tiles):
            yield _FIRST_PASS * done / count
            self._smooth_along_vessels(tile)
        noise = background.noise_of(self._smooth, 1)
        self._top = self._vessel_contrast(background.typical(noise))
        if self._top <= 0:
            raise NoVesselsError("Nothing in the region stands out from its surroundings.")
        self._noise = np.maximum(noise, np.float32(_LEAST_NOISE * self._top))
        yield _FIRST_PASS
        mixture, flat = self._mixture(), flatness(region, self._smooth, self._top)
        is_cut = bool(self._options.intensity_range) and background.typical_level < _CUT_OFF
        slow = None
        if not region.is_isolated:
            wide = wide_wall(flat, self._top, mixture.is_of_speeds)
            everything = halved(self._raw)
            self._blank_bright_vessels()
            slow = slow_flow(self._runtime, everything, halved(self._raw), background, wide)
        parts, wall = [], fine_wall(flat, self._top, is_cut)
        for done, tile in enumerate(self._tiles):
            yield _FIRST_PASS + (1 - _FIRST_PASS) * done / count
            if region.allowed[tile.own].any():
                parts.append(self._candidates(tile, wall, slow))
        return Evidence.of(region, self._options, mixture, parts)

    def _smooth_along_vessels(self, tile: Tile) -> None:
        runtime, region = self._runtime, self._region
        raw = region.values[tile.outer] - self._background.level(tile.outer)
        raw *= region.inside[tile.outer]
        volume = runtime.upload(raw)
        frames = frames_of(runtime, volume, self._options.tensor_used)
        smooth = smooth_along(runtime, volume, frames, _ALONG_AXIS, _OWN_WEIGHT, _PASSES)
        self._raw[tile.own] = raw[tile.inner]
        self._smooth[tile.own] = runtime.download(smooth)[tile.inner] * region.inside[tile.own]
        self._frames[:, *tile.own] = own_frames(runtime, frames, tile)

    def _vessel_contrast(self, noise: float) -> float:
        """That of the brightest vessels, and not of a clip or a marker that outshines them."""
        sample, top = self._region.sample(self._smooth), brightest(self._smooth)
        plain = sample[sample > _BRIGHT_SCORE / 2 * noise]
        expected = _PEAK_OVER_MOST * float(np.quantile(plain, 0.85)) if plain.size else top
        return expected if top > _OUTSHINES * expected else top

    def _mixture(self) -> Mixture:
        """Of the image as it would be if its background and its noise were even."""
        region, background = self._region, self._background
        blocks = (each // BLOCK for each in np.unravel_index(region.sampled, self._raw.shape))
        noise, kind = self._noise[*blocks], self._options.mixture
        even = region.dithered(region.sample(self._raw)) * (background.typical(self._noise) / noise)
        low, middle = np.quantile(even, [0.16, 0.5])
        # Fat and air at the edge of a mask are neither background nor vessel.
        even = even[even >= middle - _DARK_OUTLIER * (middle - low)]
        even = even[even <= max(1 - background.typical_level, middle)]
        histogram = Histogram.of(background.typical_level + even)
        mixture = fit_one_tissue(histogram) if kind is MixtureKind.AUTO else fit(histogram, kind)
        # Noise hides vessels from the histogram that smoothing brings out.
        stands_out = region.sample(self._smooth) > _CORE_SCORE * noise
        return mixture.with_vessels(float(stands_out.mean()))

    def _blank_bright_vessels(self) -> None:
        """Their blur would drown their faint neighbours."""
        for tile in self._tiles:
            least = np.maximum(_BRIGHT_SCORE * self._noise_in(tile.outer), _SLOW * self._top)
            is_bright = dilated(self._smooth[tile.outer] > least, _CORE_REACH)
            self._raw[tile.own][is_bright[tile.inner]] = 0

    def _noise_in(self, box: Index) -> Floats:
        return enlarged(self._noise, BLOCK, box)

    def _cores(self, smooth: Planes, noise: Floats, box: Index) -> Planes:
        runtime, background, inside = self._runtime, self._background, self._region.inside
        least = _CORE_SCORE * noise
        sure = np.maximum(background.surely_vessel(self._top) - background.level(box), least)
        # The rim of a mask often takes in some of the wall around it.
        sure[dilated(~inside[box], _CORE_REACH + 1)] = np.inf
        # Filters repeat the outermost voxels, which folds a slanting sheet into a ridge.
        for axis, count in enumerate(inside.shape):
            if count > _THIN_SLAB:
                np.moveaxis(least, axis, 0)[np.r_[:_CORE_REACH, -_CORE_REACH:0]] = np.inf
        blurred = Blur(runtime, _RIDGE_SIGMA, _RIDGE_RADIUS).volumes(smooth, smooth.depth)
        return ridge_cores(runtime, smooth, blurred, runtime.upload(least), runtime.upload(sure))

    def _candidates(self, tile: Tile, wall: Wall, slow: tuple[Floats, Floats] | None) -> Candidates:
        runtime = self._runtime
        noise, smooth = self._noise_in(tile.outer), runtime.upload(self._smooth[tile.outer])
        cores = self._cores(smooth, noise, tile.outer)
        peaks, near = (dilate(runtime, each, _CORE_REACH) for each in (smooth, cores))
        margins = runtime.download(wall_margin(runtime, smooth, peaks, wall))[tile.inner]
        margins = margins * runtime.download(near)[tile.inner]
        scores = self._smooth[tile.own] / noise[tile.inner]
        if slow:
            slow_scores, slow_margins = (enlarged(each, 2, tile.own) for each in slow)
            scores = np.where(slow_margins > 1, np.maximum(scores, slow_scores), scores)
            margins = np.where(slow_margins > 1, np.maximum(margins, slow_margins), margins)
        chosen = (margins > LEAST_MARGIN) & (scores > _LEAST_SCORE) & self._region.allowed[tile.own]
        frames = self._frames[:, *tile.own]
        return Candidates.of(chosen, tile.own, self._region, scores, margins, frames)
