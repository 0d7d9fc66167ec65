"""Which slices of an image a segmentation's own planes cover."""

import math

import numpy as np

from interslice.grid import Axis, Doubles, Grid
from interslice.series import Series

ON_SLICE = 0.2  # Of a step.
_TIE = 1e-3


def flat_axis(planes: list[Doubles]) -> Axis | None:
    """The axis across which each set of (i, j, k) points lies. Slices come first."""
    for axis in reversed(Axis):
        if all(np.ptp(points[:, axis.number]) < ON_SLICE for points in planes):
            return axis
    return None


class Slabs:
    """Heights are in slices along `axis`.

    Planes on the image's slices cover just those, or what was resampled from them. Others are
    slabs, as thick as their usual spacing, and `are_resampled`.
    """

    def __init__(
        self, heights: list[float], grid: Grid, axis: Axis, series: Series | None, is_foreign: bool
    ) -> None:
        self._count = grid.count(axis)
        has_series = series is not None and axis is Axis.K
        self._slices = series.heights(grid) if series and has_series else np.arange(self._count)
        planes = np.unique(np.round(heights, 2))
        within = planes[(planes > -0.5) & (planes < self._count - 0.5)]
        steps = np.diff(planes)[np.diff(planes) > ON_SLICE / 2]
        self._thickness = float(np.median(steps)) if steps.size else 1.0
        is_off = any(np.abs(self._slices - each).min() > ON_SLICE for each in within)
        is_coarser = is_foreign and steps.size > 0 and steps.min() > 1.5
        self.are_resampled = bool(is_off or is_coarser)

    def covered(self, height: float) -> range:
        if self.are_resampled or not -0.5 < height < self._count - 0.5:
            reach = self._thickness / 2 if self.are_resampled else 0
            low, high = height - reach, height + reach
        else:
            n = int(np.abs(self._slices - height).argmin())
            before, here, after = np.pad(self._slices, 1, constant_values=(-1, self._count))[n:][:3]
            low, high = (before + here) / 2, (here + after) / 2
        return range(max(math.ceil(low + _TIE), 0), min(math.ceil(high + _TIE), self._count))

    def misses(self, height: float) -> bool:
        return not -0.5 <= height <= self._count - 0.5 and not self.covered(height)
