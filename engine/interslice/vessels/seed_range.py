"""Learns from one voxel of a vessel which intensities to look for."""

import math

import numpy as np
from scipy import ndimage

from interslice._typing import Voxel
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.modality import is_ct_with_bone
from interslice.image.volume import Volume

_AROUND_MM, _AROUND_VOXELS = 30, (10, 40)
_BELOW, _ABOVE = 0.5, 1.5  # In shares of its contrast.
_DISTINCT = 3  # Deviations of the noise.
_LUNG, _SOFT_TISSUE = -400, 50  # Hounsfield units.
_LEAST_SURROUNDING = 0.2


def range_from_seed(volume: Volume, voxel: Voxel, dark: bool) -> tuple[float, float]:
    """From halfway down to the tissue around the vessel, to well above its own level."""
    reach = int(np.clip(math.ceil(_AROUND_MM / min(volume.spacing)), *_AROUND_VOXELS))
    seed = Box.whole((1, 1, 1)).shift(voxel[::-1])
    box = seed.grow(reach, volume.shape)
    sign = -1 if dark else 1
    around = ndimage.gaussian_filter(sign * volume.voxels[box].astype(float), 0.6)
    at = seed.relative_to(box)
    # A click is seldom on the very axis, where a thin vessel is brightest.
    level = np.quantile(around[at.grow(1, around.shape)], 0.75)
    noise = max(np.median(np.abs(np.diff(around, axis=axis, append=0))) for axis in (1, 2))
    is_in_lung = np.median(around) < _LUNG and level < 2 * _SOFT_TISSUE
    if not dark and not is_in_lung and is_ct_with_bone(volume):
        around = np.maximum(around, _SOFT_TISSUE)  # Beside air or fat, muscle is bright too.
    darker = around[around < level - _DISTINCT * noise]
    if darker.size < _LEAST_SURROUNDING * around.size:
        raise InputError(
            f"That voxel is no {'darker' if dark else 'brighter'} than what surrounds it. "
            "Choose one in the middle of a vessel."
        )
    contrast = level - np.median(darker)
    high = level + max(_ABOVE * contrast, 2 * _DISTINCT * noise)
    low, high = sorted([sign * (level - _BELOW * contrast), sign * high])
    digits = 2 - math.floor(math.log10(high - low))
    return round(float(low), digits), round(float(high), digits)
