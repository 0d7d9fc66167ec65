"""The level of the background and the size of its noise, both of which vary across a scan."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from interslice._typing import Float32Array
from interslice.image.box import Box
from interslice.image.quantiles import median, quantiles
from interslice.vessels.pyramid import (
    enlarged,
    halved,
    halved_whole,
    layers,
    means_inside,
    median_filtered,
)
from interslice.vessels.roi import SearchRoi
from interslice_kernels.runtime import DeviceStack, Runtime

BLOCK = 4
_LOCAL_RADIUS = 5  # Blocks.
_TISSUE_RADIUS_MM, _TISSUE_RADII = 45, (5, 15)  # The limits count every second block.
_VESSEL_SHARE, _SHADING, _QUARTILES_OF_NOISE = 0.33, 0.6, 6
_MAD_TO_SIGMA = 1.4826


def brightest(values: Float32Array) -> float:
    """The level of the brightest vessels, which a few outliers do not move."""
    rank = min(max(values.size // 10_000, 20), values.size)
    flat, top = values.ravel(), np.full(rank, -np.inf, values.dtype)
    for part in layers(flat.shape):
        top = np.sort(np.append(top, flat[part][flat[part] > top[0]]))[-rank:]
    return float(top[0])


class BackgroundModel:
    """`tissue` is the brightest level that is the rule somewhere, over a span of about 9 cm."""

    def __init__(self, region: SearchRoi) -> None:
        self._is_blank = region.is_isolated
        self._shares = halved_whole(halved_whole(region.inside))
        pairs = halved(region.shape, lambda part: region.values(part) * region.inside[part])
        means = means_inside(halved_whole(pairs), self._shares)
        self.tissue, self._sway = (0.0, 0.0) if self._is_blank else _tissue(means, region.spacing)
        vessels = ndimage.binary_dilation(
            means > self.surely_vessel(brightest(pairs) - self.tissue)
        )
        self._is_clear = ~np.isnan(means) & ~vessels
        if not self._is_clear.any():
            self._is_clear = ~np.isnan(means)
        self._means = means

    @cached_property
    def _levels(self) -> Float32Array:
        return self._local(self._means)

    @cached_property
    def typical_level(self) -> float:
        return self.typical(self._levels)

    def surely_vessel(self, contrast: float) -> float:
        """The level above which shape does not matter, given the brightest vessels' contrast."""
        return self.tissue + max(_VESSEL_SHARE * contrast, self._sway)

    def level(self, runtime: Runtime, box: Box) -> DeviceStack:
        return enlarged(runtime, self._levels, BLOCK, box)

    def noise_of(self, contrast: Float32Array, step: int) -> Float32Array:
        """The deviation of `contrast` away from vessels, by block. Its voxels are `step` wide.

        Clutter counts as noise. `contrast` is 0 outside the region.
        """
        sizes = halved(contrast.shape, lambda part: np.abs(contrast[part]))
        sizes = halved_whole(sizes) if step == 1 else sizes
        noise = self._local(means_inside(sizes, self._shares))
        # A mean size is not yet a deviation, so one voxel of each block sets the scale.
        each = contrast[:: BLOCK // step, :: BLOCK // step, :: BLOCK // step]
        used = self._is_clear & (noise > 0) & (self._shares >= self._shares[self._is_clear].mean())
        if used.any():
            scores = each[used] / noise[used]
            noise *= _MAD_TO_SIGMA * median(np.abs(scores - min(median(scores), 0)))
        return noise

    def typical(self, blocks: Float32Array) -> float:
        return median(blocks[self._is_clear])

    def _local(self, blocks: Float32Array) -> Float32Array:
        """At an edge it takes the higher side, so that the edge does not stand out."""
        if self._is_blank:
            return np.zeros_like(blocks)
        clear = np.where(self._is_clear, blocks, np.nan)
        local = median_filtered(clear, (_LOCAL_RADIUS,) * 3, keeps_slopes=True)
        local = np.nan_to_num(local, nan=self.typical(local))
        return ndimage.maximum_filter(local, 3)


def _tissue(means: Float32Array, spacing: tuple[float, float, float]) -> tuple[float, float]:
    """The level of the brightest tissue, and how far above it shading or noise may reach."""
    known = ~np.isnan(means)
    wide = means_inside(halved_whole(np.nan_to_num(means)), halved_whole(known))
    radii = np.clip(_TISSUE_RADIUS_MM / (2 * BLOCK * np.array(spacing[::-1])), *_TISSUE_RADII)
    levels = median_filtered(wide, tuple(radii.astype(int).tolist()), keeps_slopes=False)
    darkest, level = quantiles(levels[~np.isnan(wide)], 0.05, 0.95)
    about = means[::2, ::2, ::2] - levels
    low, middle = np.nanquantile(about, [0.25, 0.5]) if known[::2, ::2, ::2].any() else (0, 0)
    return level, max(_SHADING * (level - darkest), _QUARTILES_OF_NOISE * float(middle - low))
