"""Recovers label numbers from a volume that holds colours, NaN or rescaled values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.image.volume import Volume

# Labels that are saved again with a scale factor move by up to half a step of the stored type.
# The coarsest type is a byte.
_BYTE_STEPS = 255
_MIN_ROUNDING_ERROR, _MAX_ROUNDING_ERROR = 0.01, 0.4


def recover_labels(volume: Volume, noun: str) -> NDArray[Any]:
    """Return the voxels as label numbers.

    Each colour gets a number, NaN becomes 0, and values that a scale factor has moved off whole
    numbers are rounded. Values that are not labels at all are returned as they are. Messages call
    the labels by the plural `noun`.
    """
    if volume.colour_code:
        return volume.colour_code.labels
    if volume.is_colour:
        raise InputError(
            f"The {noun} hold too many colours to be a label each. Save them with one exact "
            "colour for each structure, in a format that loses nothing, such as PNG."
        )
    voxels = volume.voxels
    if voxels.dtype.kind != "f":
        return voxels
    if volume.missing is not None:
        voxels = np.where(volume.missing, 0, voxels)
    half_step = float(voxels.max()) / _BYTE_STEPS / 2
    tolerance = min(_MIN_ROUNDING_ERROR + half_step, _MAX_ROUNDING_ERROR)
    error = max(float(np.abs(pixels - np.rint(pixels)).max()) for pixels in voxels)
    return np.rint(voxels) if 0 < error <= tolerance else voxels


def name_colour_labels(volume: Volume) -> dict[int, tuple[str, str]]:
    """Return a name and the colour, as #rrggbb, for each label of a colour-coded mask."""
    if not volume.colour_code:
        return {}
    codes = ["#" + bytes(colour).hex() for colour in volume.colour_code.colours]
    return {label: (f"Colour {code}", code) for label, code in enumerate(codes, 1)}
