"""Recognises a CT by its DICOM modality or, where a file does not state one, by its values."""

import numpy as np

from interslice.image.volume import Volume

_DENSE_BONE, _SOFT_TISSUE = 600, (-130, 190)  # In Hounsfield units.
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

    def fraction(low: float, high: float) -> float:
        return float(np.mean((values > low) & (values <= high)))

    soft, flanks = fraction(*_SOFT_TISSUE), fraction(-450, -130) + fraction(190, 510)
    has_peak = soft > 0.02 and soft > 2 * flanks
    return has_peak and fraction(-np.inf, -50) > 0.02 and fraction(200, np.inf) > 0


def is_ct_with_bone(volume: Volume) -> bool:
    """Return whether it is a CT with dense bone in it.

    Noise around 0 can look like soft tissue, and padding like air, so air must vary too.
    """
    values = volume.sample()
    has_bone = bool(np.mean(values > _DENSE_BONE) > 2e-4)
    if (is_ct := _is_stated_ct(volume)) is not None:
        return is_ct and has_bone
    if not looks_like_ct(volume):
        return False
    _, counts = np.unique(values[(values > -1100) & (values <= -700)], return_counts=True)
    air = (counts.sum() - counts.max(initial=0)) / values.size
    between = np.mean((values > -650) & (values <= -250))
    return bool(has_bone and air > max(0.003, between / 2))


def _is_stated_ct(volume: Volume) -> bool | None:
    """Return whether the file says that it is a CT, or None if only the values can tell."""
    return None if volume.modality in _VAGUE_MODALITIES else volume.modality == "CT"
