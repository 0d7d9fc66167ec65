"""Tells a CT by its values, since a NIfTI file does not say what it holds."""

import numpy as np

from interslice.volume import Volume

_DENSE_BONE = 600


def looks_like_ct(volume: Volume) -> bool:
    """Whether the values are Hounsfield units: a peak at soft tissue, and fat or air below it."""
    values = volume.sample()

    def share(low: float, high: float) -> float:
        return float(np.mean((values > low) & (values <= high)))

    soft, flanks = share(-130, 190), share(-450, -130) + share(190, 510)
    return (
        soft > 0.02 and soft > 2 * flanks and share(-np.inf, -50) > 0.02 and share(200, np.inf) > 0
    )


def shows_bone(volume: Volume) -> bool:
    """Whether it is a CT with dense bone in it.

    Noise around 0 can look like soft tissue, and padding like air, so air must vary too.
    """
    if not looks_like_ct(volume):
        return False
    values = volume.sample()
    _, counts = np.unique(values[(values > -1100) & (values <= -700)], return_counts=True)
    air = (counts.sum() - counts.max(initial=0)) / values.size
    between = np.mean((values > -650) & (values <= -250))
    has_bone = np.mean(values > _DENSE_BONE) > 2e-4
    return bool(has_bone and air > max(0.003, between / 2))
