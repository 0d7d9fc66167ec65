"""Finds the voxels that were not measured: padding, and what skull stripping has blanked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.image.box import Box
from interslice.masks.dilation import dilate, erode
from interslice.vessels.parameters import PaddingParameters

_PLANE_AXES = (1, 2), (0, 2), (0, 1)


class MeasuredVoxels(NamedTuple):
    """The voxels of a scan that are not padding.

    If the vessels have been isolated already, `blank_value` is the one value of their background.
    That background counts as measured.
    """

    mask: BoolArray
    blank_value: float | None = None


def find_measured_voxels(
    voxels: NDArray[Any], dark: bool, parameters: PaddingParameters
) -> MeasuredVoxels:
    """Strip the padding from a scan, one value at a time from the outside in.

    Padding has one value, is constant over 3 x 3 pixels, and reaches a face of what is left.
    """
    is_measured, box = np.ones(voxels.shape, bool), Box.whole(voxels.shape)
    for _ in range(parameters.max_layers):
        value = _find_face_value(voxels[box], is_measured[box], parameters.min_face_fraction)
        if value is None:
            break
        content = is_measured[box] & ~_open_in_planes(voxels[box] == value)
        if (inner := Box.around(content)) is None:
            break
        thickness = _measure_thickness(content[inner])
        if _is_isolated(voxels[box][inner], content[inner], thickness, value, dark, parameters):
            return MeasuredVoxels(is_measured, value)
        if thickness < parameters.sponge_thickness:  # This is noise that often takes one value.
            break
        is_measured[box], box = content, inner.shift(box.start)
    return MeasuredVoxels(is_measured)


def _open_in_planes(mask: BoolArray) -> BoolArray:
    """Return the voxels of a mask that lie in a full square of 3 x 3, in any of the three views."""
    opened = np.zeros_like(mask)
    for axes in _PLANE_AXES:
        centres = erode(mask, axes=axes)
        for axis in axes:  # At the border, a square would be judged by a part of it.
            np.moveaxis(centres, axis, 0)[[0, -1]] = False
        opened |= dilate(centres, axes=axes)
    return opened


def _find_face_value(voxels: NDArray[Any], mask: BoolArray, min_fraction: float) -> float | None:
    """Return the value within `mask` that fills the most of any one face, if it fills enough."""
    best_value, best_fraction = None, min_fraction
    for axis, end in np.ndindex(3, 2):
        face, face_mask = (np.moveaxis(array, axis, 0)[-end] for array in (voxels, mask))
        values, counts = np.unique(face[face_mask], return_counts=True)
        if counts.size and counts.max() > best_fraction * face.size:
            value = values[counts.argmax()]
            fraction = _open_in_planes(((face == value) & face_mask)[None]).mean()
            if fraction > best_fraction:
                best_value, best_fraction = value.item(), fraction
    return best_value


def _measure_thickness(mask: BoolArray) -> float:
    """Return the voxels for each exposed face. For a tube that is about 0.35 times its radius."""
    faces = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in range(3))
    return np.count_nonzero(mask) / faces if faces else np.inf


def _is_isolated(
    voxels: NDArray[Any],
    content: BoolArray,
    thickness: float,
    value: float,
    dark: bool,
    parameters: PaddingParameters,
) -> bool:
    """Return whether `content` is vessels on a background of `value`, and not padded tissue."""
    if not parameters.dust_thickness < thickness < parameters.max_thickness:
        return False
    contrast = (voxels[content].astype(float) - value) * (-1 if dark else 1)
    if contrast.min() < 0:
        return False
    if contrast.min() == contrast.max():
        return True
    interior = erode(content)
    rim_level = np.median(contrast[~interior[content]])
    if thickness < parameters.thin_thickness and content.mean() < parameters.sparse_fraction:
        # Vessels brighten inward at once, where a sleeve of background around them does not.
        second_layer = contrast[(interior & ~erode(interior))[content]]
        if not second_layer.size:
            return True
        return bool(np.median(second_layer) > parameters.min_brightening * rim_level)
    if thickness < parameters.sponge_thickness:
        return False
    interior_level = np.quantile(contrast, parameters.interior_quantile)
    return bool(rim_level < parameters.faint_rim * interior_level)
