"""Maps a scan's intensities to grey levels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice.image.modality import looks_like_ct
from interslice.image.volume import Volume
from interslice_resources.tables import CT_WINDOWS


class WindowLevel(NamedTuple):
    """The range of intensities from black to white, as its centre and its width."""

    level: float
    width: float

    def apply(self, values: NDArray[Any], inverted: bool = False) -> NDArray[Any]:
        """Map intensities to grey levels, where 0 is black and 1 is white, without clipping."""
        return np.asarray((values - self.level) / (-self.width if inverted else self.width) + 0.5)


def auto_window_level(volume: Volume) -> WindowLevel:
    """Return the soft-tissue window for a CT, and otherwise one that spans 99% of the anatomy."""
    if looks_like_ct(volume):
        return WindowLevel(*CT_WINDOWS["Soft tissue"])
    values = volume.sample().astype(np.float64)
    # Padding takes the lowest value, and can outnumber the anatomy.
    anatomy = values[values > values.min()]
    low, high = np.percentile(anatomy, [0.5, 99.5]) if anatomy.size else (0, 0)
    if high <= low:
        low, high = float(volume.voxels.min()), float(volume.voxels.max())
    return WindowLevel(float(low + high) / 2, float(high - low) or 1.0)
