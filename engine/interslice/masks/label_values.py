"""The labels that a volume's values stand for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.image.volume import Volume

# Saved again with a scale factor, labels move by up to half a step of the stored type.
_LEAST_ERROR, _STEPS_IN_A_BYTE, _MOST_ERROR = 0.01, 255, 0.4


def label_values(volume: Volume, noun: str) -> NDArray[Any]:
    """A number for each colour, 0 for NaN, and whole numbers where a rescale has blurred them.

    `noun` is plural. Values that are no labels at all are returned as they are.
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
    room = min(_LEAST_ERROR + float(voxels.max()) / _STEPS_IN_A_BYTE / 2, _MOST_ERROR)
    errors = [float(np.abs(pixels - np.rint(pixels)).max()) for pixels in voxels]
    return np.rint(voxels) if 0 < max(errors) <= room else voxels


def colour_labels(volume: Volume) -> dict[int, tuple[str, str]]:
    """The name and the colour, as #rrggbb, of each label of a colour-coded mask."""
    codes = (
        ["#" + bytes(each).hex() for each in volume.colour_code.colours]
        if volume.colour_code
        else []
    )
    return {label: (f"Colour {code}", code) for label, code in enumerate(codes, 1)}
