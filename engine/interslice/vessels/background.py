"""Estimates the level of the background and the size of its noise, which vary across a scan."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from interslice._typing import Float32Array
from interslice.image.box import Box
from interslice.image.quantiles import median, quantiles
from interslice.vessels.parameters import BackgroundParameters, PeakParameters, VesselParameters
from interslice.vessels.pyramid import (
    downsample,
    downsample_lazily,
    median_filter,
    normalise_means,
    slab_slices,
    upsample,
)
from interslice.vessels.roi import SearchRoi
from interslice_kernels.runtime import DeviceStack, Runtime

BLOCK = 4
"""The width in voxels of the blocks on which the background is modelled: two halvings."""

_MAD_TO_SIGMA = 1.4826  # A Gaussian's standard deviation, in median absolute deviations.


def robust_max(values: Float32Array, parameters: PeakParameters) -> float:
    """Return the highest of the values once a few outliers are passed over."""
    outliers = max(values.size // parameters.voxels_per_outlier, parameters.min_outliers)
    rank = min(outliers, values.size)
    flat, highest = values.ravel(), np.full(rank, -np.inf, values.dtype)
    for part in slab_slices(flat.shape):
        highest = np.sort(np.append(highest, flat[part][flat[part] > highest[0]]))[-rank:]
    return float(highest[0])


class BackgroundModel:
    """The background of a region without its bright vessels, as one value for each block.

    `tissue_level` is the brightest level that prevails anywhere over a span of about 9 cm.
    Vessels that were isolated already have a background of 0, and no noise.
    """

    def __init__(self, roi: SearchRoi, parameters: VesselParameters) -> None:
        self._parameters, self._is_blank = parameters.background, roi.is_isolated
        self._inside_fractions = downsample(downsample(roi.inside))
        halved = downsample_lazily(roi.shape, lambda slab: roi.values(slab) * roi.inside[slab])
        self._means = normalise_means(downsample(halved), self._inside_fractions)
        self.tissue_level, self._tissue_spread = (
            (0.0, 0.0)
            if self._is_blank
            else _measure_tissue(self._means, roi.spacing, self._parameters)
        )
        peak = robust_max(halved, parameters.peak) - self.tissue_level
        is_vessel = self._means > self.sure_vessel_level(peak)
        for _ in range(self._parameters.vessel_margin):
            is_vessel = ndimage.binary_dilation(is_vessel)
        is_known = ~np.isnan(self._means)
        is_background = is_known & ~is_vessel
        self._is_background = is_background if is_background.any() else is_known

    @cached_property
    def _levels(self) -> Float32Array:
        return self._local_median(self._means)

    @cached_property
    def median_level(self) -> float:
        return self.median(self._levels)

    def sure_vessel_level(self, peak: float) -> float:
        """Return the level above which shape does not matter, given the peak contrast."""
        return self.tissue_level + max(self._parameters.sure_contrast * peak, self._tissue_spread)

    def interpolate_level(self, runtime: Runtime, box: Box) -> DeviceStack:
        """Return the level of the background at each voxel of a box."""
        return upsample(runtime, self._levels, BLOCK, box)

    def estimate_noise(self, contrast: Float32Array, voxel_width: int) -> Float32Array:
        """Return the standard deviation of `contrast` away from the vessels, for each block.

        Clutter counts as noise. `contrast` must be 0 outside the region, and `voxel_width` is 1
        if it has the full resolution, or 2 if it has half.
        """
        magnitudes = downsample_lazily(contrast.shape, lambda slab: np.abs(contrast[slab]))
        if voxel_width == 1:
            magnitudes = downsample(magnitudes)
        fractions = self._inside_fractions
        noise = self._local_median(normalise_means(magnitudes, fractions))
        # A mean magnitude is not yet a standard deviation, so one voxel per block sets the scale.
        stride = BLOCK // voxel_width
        corners = contrast[::stride, ::stride, ::stride]
        is_full = fractions >= fractions[self._is_background].mean()
        is_used = self._is_background & (noise > 0) & is_full
        if is_used.any():
            scores = corners[is_used] / noise[is_used]
            noise *= _MAD_TO_SIGMA * median(np.abs(scores - min(median(scores), 0)))
        return noise

    def median(self, blocks: Float32Array) -> float:
        """Return the median of a value for each block, over the blocks that are background."""
        return median(blocks[self._is_background])

    def _local_median(self, blocks: Float32Array) -> Float32Array:
        """Return the median of the background around each block.

        At an edge it takes the higher side, so that the edge does not stand out.
        """
        if self._is_blank:
            return np.zeros_like(blocks)
        background = np.where(self._is_background, blocks, np.nan)
        local = median_filter(background, (self._parameters.local_radius,) * 3, repeat_border=True)
        local = np.nan_to_num(local, nan=self.median(local))
        return ndimage.maximum_filter(local, 2 * self._parameters.edge_radius + 1)


def _measure_tissue(
    means: Float32Array, spacing: tuple[float, float, float], parameters: BackgroundParameters
) -> tuple[float, float]:
    """Return the level of the brightest tissue, and how far shading or noise may exceed it."""
    is_known = ~np.isnan(means)
    coarse = normalise_means(downsample(np.nan_to_num(means)), downsample(is_known))
    radii = parameters.tissue_radius / (2 * BLOCK * np.array(spacing[::-1]))
    radii = np.clip(radii, parameters.min_tissue_radius, parameters.max_tissue_radius)
    levels = median_filter(coarse, tuple(radii.astype(int).tolist()), repeat_border=False)
    tail = parameters.tissue_tail
    darkest, brightest = quantiles(levels[~np.isnan(coarse)], tail, 1 - tail)
    quartile = 0.0
    if is_known[::2, ::2, ::2].any():
        low, middle = np.nanquantile(means[::2, ::2, ::2] - levels, [0.25, 0.5])
        quartile = float(middle - low)
    shading = parameters.shading * (brightest - darkest)
    return brightest, max(shading, parameters.noise_quartiles * quartile)
