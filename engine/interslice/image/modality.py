"""Recognises a CT by its DICOM modality or, where a file does not state one, by its values."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from interslice.image.volume import Volume

_DENSE_BONE, _SOFT_TISSUE = 600, (-130, 190)  # In Hounsfield units.
_BRIGHTEST_BLOOD = 800
_MIN_BONE = 2e-4  # As a fraction of the scan.
_VAGUE_MODALITIES = None, "OT", "SC"  # "Other" and "secondary capture" can hold anything.


def looks_like_ct(volume: Volume) -> bool:
    """Return whether the values are Hounsfield units.

    With no stated modality, that needs a peak at soft tissue, fat or air below it, and something
    denser above it.
    """
    values = volume.sample()
    if (is_ct := _is_stated_ct(volume)) is not None:
        # Some cone-beam scanners use a scale of their own, on which water is far from 0.
        return is_ct and bool(values.min() < _SOFT_TISSUE[1] and values.max() > _SOFT_TISSUE[0])
    soft = _measure_share(values, *_SOFT_TISSUE)
    flanks = _measure_share(values, -450, -130) + _measure_share(values, 190, 510)
    has_peak = soft > 0.02 and soft > 2 * flanks
    return has_peak and _measure_share(values, -np.inf, -50) > 0.02 and bool((values > 200).any())


def is_ct_with_bone(volume: Volume) -> bool:
    """Return whether it is a CT with dense bone in it.

    Noise around 0 can look like soft tissue, and padding like air, so air must vary too. A scan
    that is cropped to hold no air must have fat instead, and bone denser than any vessel.
    """
    values = volume.sample()
    has_bone = bool(np.mean(values > _DENSE_BONE) > _MIN_BONE)
    if (is_ct := _is_stated_ct(volume)) is not None:
        return is_ct and has_bone
    if has_bone and looks_like_ct(volume) and _has_air(values):
        return True
    has_dense_bone = _measure_share(values, _BRIGHTEST_BLOOD, np.inf) > _MIN_BONE
    if not has_dense_bone or values.min() >= 0:
        return False
    return _has_fat(values) or _has_fat(_sample_means(volume.voxels))


def _has_air(values: NDArray[Any]) -> bool:
    _, counts = np.unique(values[(values > -1100) & (values <= -700)], return_counts=True)
    air = (counts.sum() - counts.max(initial=0)) / values.size
    return bool(air > max(0.003, _measure_share(values, -650, -250) / 2))


def _has_fat(values: NDArray[Any]) -> bool:
    """Return whether there is a second peak at fat, beside that of soft tissue.

    The flank of one wide peak cannot both be level above fat and fall steeply below it.
    """
    below, fat, between, *soft = (
        _measure_share(values, middle - 30, middle + 30) for middle in (-190, -90, -30, 45, 105)
    )
    return fat > max(0.005, 8 * below, between / 2) and max(soft) > max(0.02, between)


def _sample_means(voxels: NDArray[Any]) -> NDArray[Any]:
    """Return the means of some small cubes, in which noise does not hide the peak of fat."""
    side = min(3, *voxels.shape)
    cubes = sliding_window_view(voxels, (side,) * 3)
    strides = tuple(slice(None, None, count // 32 + 1) for count in voxels.shape)
    return np.asarray(cubes[strides].mean(axis=(3, 4, 5), dtype=float))


def _measure_share(values: NDArray[Any], low: float, high: float) -> float:
    return float(np.mean((values > low) & (values <= high)))


def _is_stated_ct(volume: Volume) -> bool | None:
    """Return whether the file says that it is a CT, or None if only the values can tell."""
    return None if volume.modality in _VAGUE_MODALITIES else volume.modality == "CT"
