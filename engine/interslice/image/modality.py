"""Tells a CT by its DICOM modality or, since other files do not say what they hold, its values."""

import numpy as np

from interslice.image.volume import Volume

_DENSE_BONE, _SOFT_TISSUE = 600, (-130, 190)
_VAGUE_MODALITIES = None, "OT", "SC"


def looks_like_ct(volume: Volume) -> bool:
    """Whether the values are Hounsfield units: a peak at soft tissue, and fat or air below it."""
    values = volume.sample()
    if (is_ct := _is_stated_ct(volume)) is not None:
        # Some cone-beam scanners use a scale of their own, on which water is far from 0.
        return is_ct and bool(values.min() < _SOFT_TISSUE[1] and values.max() > _SOFT_TISSUE[0])

    def share(low: float, high: float) -> float:
        return float(np.mean((values > low) & (values <= high)))

    soft, flanks = share(*_SOFT_TISSUE), share(-450, -130) + share(190, 510)
    return (
        soft > 0.02 and soft > 2 * flanks and share(-np.inf, -50) > 0.02 and share(200, np.inf) > 0
    )


def is_ct_with_bone(volume: Volume) -> bool:
    """Whether it is a CT with dense bone in it.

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
    """None where only the values can tell."""
    return None if volume.modality in _VAGUE_MODALITIES else volume.modality == "CT"
