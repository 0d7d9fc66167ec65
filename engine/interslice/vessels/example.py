"""Learns from one voxel of a vessel what vessels like it look like."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from interslice._typing import Voxel
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.modality import is_ct_with_bone
from interslice.image.volume import Volume
from interslice.vessels.options import Preset, VesselOptions


class Example(NamedTuple):
    """The intensity of a vessel, that of the tissue around it, and the range for vessels like it.

    `noise` is the median difference of neighbours in the blurred image there.
    The range runs from halfway down to the tissue, to well beyond the vessel's own level. Its ends
    are rounded to three digits of its width, because the user sees them.
    """

    level: float
    tissue: float
    noise: float
    intensity_range: tuple[float, float]


def measure_example(volume: Volume, voxel: Voxel, options: VesselOptions) -> Example:
    """Measure the vessel at a voxel, or raise `InputError` if none stands out there."""
    parameters, dark = options.parameters.seed, options.dark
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
    is_in_lung = np.median(patch) < parameters.lung_level
    if options.preset is Preset.PUBLISHED:
        is_in_lung &= level < parameters.max_lung_vessel
    else:  # A stent or calcium beside the click must not pass for its blood.
        around = patch[near_seed.grow(1, patch.shape)]
        level = min(level, np.median(around[around >= patch[seed.relative_to(box)].item() - noise]))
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
    ends = round(float(low), digits), round(float(high), digits)
    return Example(float(sign * level), float(sign * (level - contrast)), float(noise), ends)
