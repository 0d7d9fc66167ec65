"""Learns from one voxel of a vessel which intensities to look for."""

import math

import numpy as np
from scipy import ndimage

from interslice._typing import Voxel
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.modality import is_ct_with_bone
from interslice.image.volume import Volume
from interslice.vessels.parameters import SeedParameters

_DEFAULT_PARAMETERS = SeedParameters()


def learn_intensity_range(
    volume: Volume, voxel: Voxel, dark: bool, parameters: SeedParameters = _DEFAULT_PARAMETERS
) -> tuple[float, float]:
    """Return the range of intensities for vessels like the one at `voxel`.

    It runs from halfway down to the tissue around the vessel, to well above the vessel's own level.
    Its ends are rounded to three digits of its width, because the user sees them.
    """
    radius = math.ceil(parameters.radius / min(volume.spacing))
    radius = min(max(radius, parameters.min_radius), parameters.max_radius)
    seed = Box.whole((1, 1, 1)).shift(voxel[::-1])
    box = seed.grow(radius, volume.shape)
    sign = -1 if dark else 1
    patch = ndimage.gaussian_filter(sign * volume.voxels[box].astype(float), parameters.sigma)
    # A click is seldom on the very axis, where a thin vessel is brightest.
    near_seed = seed.relative_to(box).grow(1, patch.shape)
    level = np.quantile(patch[near_seed], parameters.level_quantile)
    noise = max(np.median(np.abs(np.diff(patch, axis=axis, append=0))) for axis in (1, 2))
    is_in_lung = np.median(patch) < parameters.lung_level and level < parameters.max_lung_vessel
    if not dark and not is_in_lung and is_ct_with_bone(volume):
        # Beside air or fat, muscle would be bright too.
        patch = np.maximum(patch, parameters.soft_tissue_level)
    surroundings = patch[patch < level - parameters.distinct_score * noise]
    if surroundings.size < parameters.min_surroundings * patch.size:
        raise InputError(
            f"That voxel is no {'darker' if dark else 'brighter'} than what surrounds it. "
            "Choose one in the middle of a vessel."
        )
    contrast = level - np.median(surroundings)
    bottom = level - parameters.below * contrast
    top = level + max(parameters.above * contrast, parameters.min_above * noise)
    low, high = sorted([sign * bottom, sign * top])
    digits = 2 - math.floor(math.log10(high - low))
    return round(float(low), digits), round(float(high), digits)
