"""Which slices of an image a segmentation's own planes cover."""

import math

import numpy as np

from interslice.grid import Axis, Doubles, Grid
from interslice.series import Series

ON_SLICE = 0.2  # Of a step.
_NEXT_STEP = 1.5
_TIE = 1e-3


def flat_axis(planes: list[Doubles]) -> Axis | None:
    """The axis across which each set of (i, j, k) points lies. Slices come first."""
    for axis in reversed(Axis):
        if all(np.ptp(points[:, axis.number]) < ON_SLICE for points in planes):
            return axis
    return None


class Slabs:
    """Heights are in slices along `axis`.

    Planes on the image's slices cover just those, or what was resampled from them. Others reach
    half way to their neighbours, and `are_resampled`.
    """

    def __init__(
        self, heights: list[float], grid: Grid, axis: Axis, series: Series | None, is_foreign: bool
    ) -> None:
        self._count = grid.count(axis)
        slices = series.heights(grid) if series and axis is Axis.K else np.arange(self._count)
        planes = np.sort(heights)
        planes = planes[np.diff(planes, prepend=-np.inf) > ON_SLICE / 2]
        within = planes[(planes > -0.5) & (planes < self._count - 0.5)]
        is_off = any(np.abs(slices - each).min() > ON_SLICE for each in within)
        is_coarser = is_foreign and len(planes) > 1 and np.diff(planes).min() > _NEXT_STEP
        self.are_resampled = bool(is_off or is_coarser)
        self._planes = planes if self.are_resampled else slices
        steps = np.diff(self._planes)
        self._reaches = (_slab_steps(steps) if self.are_resampled else np.r_[1, steps, 1]) / 2

    def covered(self, height: float) -> range:
        if not self.are_resampled and not -0.5 < height < self._count - 0.5:
            return range(0)
        n = int(np.abs(self._planes - height).argmin())
        low, high = self._planes[n] - self._reaches[n], self._planes[n] + self._reaches[n + 1]
        return range(max(math.ceil(low + _TIE), 0), min(math.ceil(high + _TIE), self._count))

    def misses(self, height: float) -> bool:
        return not -0.5 <= height <= self._count - 0.5 and not self.covered(height)


def _slab_steps(steps: Doubles) -> Doubles:
    """Before the first plane, between each two, and after the last.

    A long step that does not repeat skips slices on which nothing was drawn.
    """
    if not steps.size:
        return np.ones(2)
    repeats = np.isclose(steps[1:], steps[:-1], rtol=0.1)
    is_regular = np.r_[False, repeats] | np.r_[repeats, False]
    usual = steps[is_regular].min() if is_regular.any() else steps.min()
    return np.pad(np.where(is_regular | (steps < _NEXT_STEP * usual), steps, usual), 1, "edge")
