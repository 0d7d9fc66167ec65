"""Tells laminar flow from contrast agent, by the profile of the brightest vessels.

Agent fills a lumen evenly, so the scanner's blur makes an S of its edge, with a plateau inside and
a tail outside. Its wall is halfway up. Laminar flow falls evenly to nothing, and ends at the foot.
"""

from enum import Enum, auto

import numpy as np
from scipy import ndimage

from interslice._typing import BoolArray, Float32Array
from interslice.image.quantiles import median
from interslice.vessels.background import NearBackground
from interslice.vessels.parameters import ProfileParameters
from interslice.vessels.roi import SearchRoi
from interslice.vessels.scales import ScaleSpace

_SPACE = 1, 2, 3  # The axes of a stack of patches.


class Profile(Enum):
    """How the signal runs across a vessel. A speed image is laminar, with noise in quadrature."""

    FILLED = auto()
    LAMINAR = auto()
    SPEED = auto()


def is_laminar(
    roi: SearchRoi, scales: ScaleSpace, near: NearBackground, parameters: ProfileParameters
) -> bool:
    """Return whether little signal lies in the plateau and the tail, beside the slope between.

    Where the noise is blurred too, or the slices are thick, that explains a soft edge, and the
    vessels count as filled.
    """
    background = near.level.values
    contrasts = (scales.maxima[2] - background) / scales.peak
    bright = np.flatnonzero((contrasts > parameters.bright) & (contrasts < 1 / parameters.bright))
    is_thick = max(scales.levels[0].aspect) > scales.parameters.thick_aspect
    if (
        is_thick
        or not parameters.min_blocks <= len(bright) < parameters.max_density * contrasts.size
    ):
        return False
    chosen = np.random.default_rng(0).permutation(bright)[: parameters.patches]
    blocks = np.unravel_index(chosen, contrasts.shape)
    offsets = np.arange(-parameters.patch_radius, parameters.patch_radius)
    z, y, x = (
        np.clip(along[:, None] * voxels + voxels // 2 + offsets, 0, count - 1)
        for along, voxels, count in zip(blocks, scales.blocks.cell, roi.shape, strict=True)
    )
    points = z[:, :, None, None], y[:, None, :, None], x[:, None, None, :]
    levels = background[blocks].reshape(-1, 1, 1, 1)
    patches = np.nan_to_num(roi.values_inside(points) - levels)

    level, grain = scales.levels[0], median(near.grain.values[blocks]) / scales.peak
    sigmas = level.scale_sigma(parameters.sigma + parameters.noisy_sigma * grain)
    smooth = ndimage.gaussian_filter(patches, sigmas, truncate=2.5, axes=_SPACE)
    radii = level.scale_radius(scales.parameters.peak_radius)
    peaks = ndimage.maximum_filter(smooth, [2 * radius + 1 for radius in radii], axes=_SPACE)
    inner = np.s_[:, *(slice(radius, -radius) for radius in radii)]
    is_near = peaks[inner] > parameters.bright * scales.peak
    heights = smooth[inner][is_near] / peaks[inner][is_near]
    tail, slope, plateau = np.bincount(np.digitize(heights, (0.25, 0.75)), heights, 3)
    is_far = peaks < parameters.bright * scales.peak
    is_sharp = roi.is_isolated or _measure_blur(patches, is_far) < parameters.max_blur
    return bool(
        is_sharp and plateau + parameters.tail_weight * tail < parameters.max_flatness * slope
    )


def _measure_blur(patches: Float32Array, is_background: BoolArray) -> float:
    """Return how much more voxels differ at two steps than at one, which is 1 in white noise."""
    # Square roots keep the few edges from outweighing the noise.
    one, two = (
        np.sqrt(np.abs(others - patches[..., :-2])[is_background[..., 1:-1]]).sum()
        for others in (patches[..., 1:-1], patches[..., 2:])
    )
    return float(two / one) ** 2 if one else 1
