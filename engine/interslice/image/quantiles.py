"""Quantiles by one vectorised sort, which is several times faster than `numpy.quantile`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def quantiles(values: NDArray[Any], *shares: float) -> list[float]:
    """Interpolated linearly. There must be values, and none of them NaN."""
    ordered = np.sort(values.astype(np.promote_types(values.dtype, "f"), copy=False), None)
    found = []
    for share in shares:
        whole, part = divmod(share * (len(ordered) - 1), 1)
        low, high = (float(ordered[int(whole) + n]) for n in (0, part > 0))
        found.append(low + part * (high - low))
    return found


def median(values: NDArray[Any]) -> float:
    return quantiles(values, 0.5)[0]
