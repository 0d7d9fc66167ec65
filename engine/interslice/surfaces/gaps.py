"""Splits a structure's keys into the gaps to fill."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from interslice.grid import Axis
from interslice.masks import SliceMask
from interslice.planes import Masks, Plane


@dataclass(frozen=True)
class Gap:
    """All that the slices between two keys depend on, so an equal gap needs no refill.

    `bend` is the second difference of area, in pixels per slice², from the keys on either side.
    `crossing` are the structure's keys on other axes.
    """

    axis: Axis
    first: int
    last: int
    start: SliceMask
    end: SliceMask
    bend: float
    crossing: tuple[tuple[Plane, SliceMask], ...]

    @property
    def planes(self) -> list[Plane]:
        return [Plane(self.axis, n) for n in range(self.first + 1, self.last)]


def find_gaps(keys: Masks) -> list[Gap]:
    gaps = []
    for axis in Axis:
        drawn = sorted((plane.slice, mask) for plane, mask in keys.items() if plane.axis is axis)
        crossing = tuple(sorted(each for each in keys.items() if each[0].axis is not axis))
        slopes = [(b.area - a.area) / (n - m) for (m, a), (n, b) in pairwise(drawn)]
        bends = [
            (after - before) / (drawn[n + 2][0] - drawn[n][0])
            for n, (before, after) in enumerate(pairwise(slopes))
        ]
        for n, ((first, start), (last, end)) in enumerate(pairwise(drawn)):
            if last - first > 1:
                bend = fmean(bends[max(n - 1, 0) : n + 1] or [0])
                gaps.append(Gap(axis, first, last, start, end, bend, crossing))
    return gaps
