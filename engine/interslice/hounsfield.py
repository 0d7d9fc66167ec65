"""Tells a CT by its values, since a NIfTI file does not say what it holds."""

import numpy as np

from interslice.volume import Volume

VESSEL_RANGE = 130, 700
"""Contrast agent in a vessel is brighter than soft tissue, and seldom as bright as dense bone."""


def looks_like_ct(volume: Volume) -> bool:
    """Whether the values are Hounsfield units: a peak at soft tissue, and fat or air below it."""
    values = volume.sample()

    def share(low: float, high: float) -> float:
        return float(np.mean((values > low) & (values <= high)))

    soft, flanks = share(-130, 190), share(-450, -130) + share(190, 510)
    return (
        soft > 0.02 and soft > 2 * flanks and share(-np.inf, -50) > 0.02 and share(200, np.inf) > 0
    )


def is_ct_with_air(volume: Volume) -> bool:
    """Noise around 0 can look like soft tissue, but has no second peak where air would be."""
    values = volume.sample()
    air, between = (np.mean((values > low) & (values <= low + 400)) for low in (-1100, -650))
    return looks_like_ct(volume) and bool(air > 0.005 and air > between)
