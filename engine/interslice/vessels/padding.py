"""Finds voxels that were not measured: padding, and what skull stripping has blanked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.image.box import Box
from interslice.masks.dilation import dilate, erode

_LAYERS = 4  # A scanner's circle, a stripped skull and a padded border may differ in value.
_FACE_SHARE = 0.05
_PLANES = (1, 2), (0, 2), (0, 1)
_DUST, _SPONGE, _THIN, _THICK = 0.25, 1.5, 2.5, 6
_SPARSE = 0.15
_FAINT_RIM, _BRIGHTENING = 0.3, 1.1


class Measured(NamedTuple):
    """`floor` is the background's one value, if the vessels have been isolated already."""

    voxels: BoolArray
    floor: float | None = None


def measured(voxels: NDArray[Any], dark: bool) -> Measured:
    """Padding has one value, is flat over 3 x 3 pixels, and reaches the outside."""
    kept, box = np.ones(voxels.shape, bool), Box.whole(voxels.shape)
    for _ in range(_LAYERS):
        value = _outer_value(voxels[box], kept[box])
        if value is None:
            break
        rest = kept[box] & ~_flat(voxels[box] == value)
        if (inner := Box.around(rest)) is None:
            break
        thickness = _thickness(rest[inner])
        if _is_isolated(voxels[box][inner], rest[inner], thickness, value, dark):
            return Measured(kept, value)
        if thickness < _SPONGE:  # Noise that often takes one value.
            break
        kept[box], box = rest, inner.shift(box.start)
    return Measured(kept)


def _flat(equal: BoolArray) -> BoolArray:
    flat = np.zeros_like(equal)
    for axes in _PLANES:
        cores = erode(equal, axes=axes)
        for axis in axes:  # At the border, a square would be judged by a part of it.
            np.moveaxis(cores, axis, 0)[[0, -1]] = False
        flat |= dilate(cores, axes=axes)
    return flat


def _outer_value(voxels: NDArray[Any], kept: BoolArray) -> float | None:
    """The value that fills the most of any one face of the box, if it fills enough."""
    best, most = None, _FACE_SHARE
    for axis, end in np.ndindex(3, 2):
        face, counted = (np.moveaxis(each, axis, 0)[-end] for each in (voxels, kept))
        values, counts = np.unique(face[counted], return_counts=True)
        if counts.size and counts.max() > most * face.size:
            value = values[counts.argmax()]
            share = _flat(((face == value) & counted)[None]).mean()
            if share > most:
                best, most = value.item(), share
    return best


def _thickness(solid: BoolArray) -> float:
    """Voxels for each exposed face. A tube has about 0.35 for each voxel of its radius."""
    faces = sum(np.count_nonzero(np.diff(solid, axis=axis)) for axis in range(3))
    return np.count_nonzero(solid) / faces if faces else np.inf


def _is_isolated(
    voxels: NDArray[Any], rest: BoolArray, thickness: float, value: float, dark: bool
) -> bool:
    """Whether `value` is the background of vessels, rather than what surrounds some tissue."""
    if not _DUST < thickness < _THICK:
        return False
    above = (voxels[rest].astype(float) - value) * (-1 if dark else 1)
    if above.min() < 0:
        return False
    if above.min() == above.max():
        return True
    inner = erode(rest)
    rim = np.median(above[~inner[rest]])
    if thickness < _THIN and rest.mean() < _SPARSE:
        # Vessels brighten inward at once, where a sleeve of background around them does not.
        beneath = above[(inner & ~erode(inner))[rest]]
        return bool(not beneath.size or np.median(beneath) > _BRIGHTENING * rim)
    return bool(thickness >= _SPONGE and rim < _FAINT_RIM * np.quantile(above, 0.75))
