"""Quantiles by one vectorised sort, which is several times faster than `numpy.quantile`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def quantiles(values: NDArray[Any], *fractions: float) -> list[float]:
    """Return the quantile at each fraction from 0 to 1, interpolated linearly.

    There must be at least one value, and no NaN.
    """
    ordered = np.sort(values.astype(np.promote_types(values.dtype, "f"), copy=False), None)
    results = []
    for fraction in fractions:
        index, weight = divmod(fraction * (len(ordered) - 1), 1)
        low = float(ordered[int(index)])
        high = float(ordered[int(index) + 1]) if weight else low
        results.append(low + weight * (high - low))
    return results


def median(values: NDArray[Any]) -> float:
    return quantiles(values, 0.5)[0]
