"""Splits a structure's keys into the gaps to fill."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from interslice._typing import Float64Array
from interslice.curves.contours import mask_outlines
from interslice.curves.spline import Curve, fit_outlines
from interslice.image.grid import Axis
from interslice.masks.slice_mask import EMPTY, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.model.fill_options import FillOptions

_CURVE_TOLERANCE = 0.35  # Pixels.
_TOLERANCE_PER_SIZE = 1 / 150


@dataclass(frozen=True)
class Gap:
    """All that the slices between two keys depend on, so an equal gap needs no refill."""

    axis: Axis
    first: int
    last: int
    start: SliceMask
    end: SliceMask
    settings: FillOptions

    @property
    def length(self) -> int:
        return self.last - self.first

    @property
    def planes(self) -> list[SliceIndex]:
        return [SliceIndex(self.axis, n) for n in range(self.first + 1, self.last)]

    @property
    def keys(self) -> dict[int, SliceMask]:
        return {self.first: self.start, self.last: self.end}


@dataclass(frozen=True)
class RegionGap(Gap):
    """Between closed curves. One key may be empty, where the structure has ended.

    `bend` is the second difference of area, in pixels per slice², from the keys on either side.
    `beyond` are the areas of those keys, or 0. `crossing` are the structure's keys on other axes.
    """

    bend: float
    beyond: tuple[int, int]
    crossing: tuple[tuple[SliceIndex, SliceMask], ...]


@dataclass(frozen=True)
class LineGap(Gap):
    """Between two open curves or two points. Its keys are the pixels that those lie on."""

    curves: tuple[Curve, Curve]


@dataclass(frozen=True, eq=False)
class FilledSlice:
    """A computed slice, and the gap that it was computed for.

    A region has a `mask`, and a `rim` of points on its exact outline; a sheet or a track has a
    `line`. `doubt` runs from 0 to 1. `paths` are some of those traced through the whole gap, as
    [path, slice] of (i, j, k).
    """

    gap: Gap
    plane: SliceIndex
    doubt: float
    mask: SliceMask | None = None
    rim: Float64Array | None = None
    line: Float64Array | None = None
    paths: Float64Array | None = None

    def curves(self) -> tuple[Curve, ...]:
        """Splines that follow it closely, for editing."""
        if self.line is None:
            mask = self.mask or EMPTY
            tolerance = min(max(math.sqrt(mask.area) * _TOLERANCE_PER_SIZE, _CURVE_TOLERANCE), 1)
            return fit_outlines(mask_outlines(mask), tolerance)
        if len(self.line) == 1:
            return (Curve((tuple(self.line[0].tolist()),), closed=False),)
        return (Curve.fit(self.line, _CURVE_TOLERANCE, closed=False),)


FillSteps = Iterator[FilledSlice | None]
"""Each slice of a gap, with None between the steps that come first."""


def region_gaps(keys: MaskStack, settings: FillOptions) -> list[Gap]:
    gaps: list[Gap] = []
    for axis in Axis:
        drawn = sorted((plane.slice, mask) for plane, mask in keys.items() if plane.axis is axis)
        crossing = tuple(sorted(each for each in keys.items() if each[0].axis is not axis))
        areas = [0, *(mask.area for _, mask in drawn), 0]
        slopes = [(b.area - a.area) / (n - m) for (m, a), (n, b) in pairwise(drawn)]
        bends = [
            (after - before) / (drawn[n + 2][0] - drawn[n][0]) if drawn[n + 1][1].area else None
            for n, (before, after) in enumerate(pairwise(slopes))
        ]
        for n, ((first, start), (last, end)) in enumerate(pairwise(drawn)):
            if last - first > 1 and (start.area or end.area):
                near = [each for each in bends[max(n - 1, 0) : n + 1] if each is not None]
                context = fmean(near or [0]), (areas[n], areas[n + 3]), crossing
                gaps.append(RegionGap(axis, first, last, start, end, settings, *context))
    return gaps


def line_gaps(
    curves: Mapping[SliceIndex, Curve], keys: MaskStack, settings: FillOptions
) -> list[Gap]:
    """`curves` lie on slices along one axis."""
    return [
        LineGap(a.axis, a.slice, b.slice, keys[a], keys[b], settings, (curves[a], curves[b]))
        for a, b in pairwise(sorted(keys))
        if b.slice - a.slice > 1
    ]


_MENDABLE = 1.5  # Slight doubt is mostly the grain of the outline, which no curve removes.


def suggest_slice(filled: Iterable[FilledSlice]) -> SliceIndex | None:
    """The middle, by weight, of the gap in which a curve could mend the most voxels."""
    errors: dict[Gap, dict[int, float]] = defaultdict(dict)
    for each in filled:
        gap = each.gap
        t = (each.plane.slice - gap.first) / gap.length
        size = max((1 - t) * gap.start.area + t * gap.end.area, each.mask.area if each.mask else 0)
        errors[gap][each.plane.slice] = (each.doubt + 1e-4) ** _MENDABLE * size
    if not errors:
        return None
    gap = max(errors, key=lambda gap: (sum(errors[gap].values()), -gap.first))
    slices, weights = zip(*errors[gap].items(), strict=True)
    return SliceIndex(gap.axis, round(float(np.average(slices, weights=weights))))
