"""Grey-level windows."""

from typing import NamedTuple

import numpy as np

from interslice.volume import Volume
from interslice_resources.tables import CT_WINDOWS


class Window(NamedTuple):
    level: float
    width: float


def looks_like_ct(volume: Volume) -> bool:
    """Whether values gather at soft tissue and reach well below water, as Hounsfield units do."""
    values = volume.sample()
    soft = np.mean((values > -130) & (values < 110))
    fat_or_air = np.mean(values < -50)
    return bool(soft > 0.15 and fat_or_air > 0.03 and values.max() > 200 and values.min() < -120)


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
