"""Signed distance to a mask's outline."""

import numpy as np
from scipy import ndimage

from interslice.masks import Bools
from interslice_kernels.runtime import Floats


def signed_distance(inside: Bools, pixel: tuple[float, float] = (1, 1)) -> Floats:
    """Negative inside, and half a pixel on either side of the outline."""
    if inside.all() or not inside.any():
        far = max(inside.shape) * max(pixel)
        return np.full(inside.shape, -far if inside.any() else far, np.float32)
    half = min(pixel) / 2
    depth = ndimage.distance_transform_edt(inside, pixel)
    height = ndimage.distance_transform_edt(~inside, pixel)
    return np.where(inside, half - depth, height - half).astype(np.float32)
