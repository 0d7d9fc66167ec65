"""Grey-level windows."""

from typing import NamedTuple

import numpy as np

from interslice.volume import Volume
from interslice_resources.tables import CT_WINDOWS


class Window(NamedTuple):
    level: float
    width: float


def looks_like_ct(volume: Volume) -> bool:
    """Whether the values are Hounsfield units: a peak at soft tissue, and fat or air below it."""
    values = volume.sample()

    def share(low: float, high: float) -> float:
        return float(np.mean((values > low) & (values <= high)))

    soft, flanks = share(-130, 190), share(-450, -130) + share(190, 510)
    return (
        soft > 0.02 and soft > 2 * flanks and share(-np.inf, -50) > 0.02 and share(200, np.inf) > 0
    )


def automatic_window(volume: Volume) -> Window:
    if looks_like_ct(volume):
        return Window(*CT_WINDOWS["Soft tissue"])
    values = volume.sample().astype(np.float64)
    # Padding takes the lowest value, and can outnumber the anatomy.
    anatomy = values[values > values.min()]
    low, high = np.percentile(anatomy, [0.5, 99.5]) if anatomy.size else (0, 0)
    if high <= low:
        low, high = float(volume.voxels.min()), float(volume.voxels.max())
    return Window(float(low + high) / 2, float(high - low) or 1.0)
