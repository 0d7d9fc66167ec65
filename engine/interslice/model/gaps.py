"""The gaps between a structure's key slices, and the slices that fill them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from interslice._typing import Float64Array
from interslice.curves.contours import trace_outlines
from interslice.curves.spline import Curve, fit_outlines
from interslice.image.grid import Axis
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.model.fill_options import FillOptions

# A curve that is fitted to a filled slice may stray by this many pixels, or more on a large mask.
_CURVE_TOLERANCE = 0.35
_TOLERANCE_PER_WIDTH = 1 / 150
# Slight doubt is mostly the grain of the outline, which no curve removes, so it counts for less.
_DOUBT_EXPONENT = 1.5


@dataclass(frozen=True)
class Gap:
    """The slices between two keys, with everything that their fill depends on.

    A gap that equals an earlier one therefore needs no refill. `first` and `last` are the slice
    numbers of the keys, and `start` and `end` are their masks.
    """

    axis: Axis
    first: int
    last: int
    start: SliceMask
    end: SliceMask
    fill_options: FillOptions

    @property
    def length(self) -> int:
        """The distance between its keys, in slices."""
        return self.last - self.first

    @property
    def planes(self) -> list[SliceIndex]:
        """The slices to fill, which do not include the keys."""
        return [SliceIndex(self.axis, n) for n in range(self.first + 1, self.last)]

    @property
    def keys(self) -> dict[int, SliceMask]:
        """The masks of its two keys, by slice number."""
        return {self.first: self.start, self.last: self.end}


@dataclass(frozen=True)
class RegionGap(Gap):
    """A gap between closed curves. One key may be empty, where the structure has an end.

    `outer_areas` holds the areas of the next key on either side, or 0 where there is none.
    `area_curvature` is the second difference of area that they suggest, in pixels per slice².
    `crossing` holds the structure's keys across the other axes.
    """

    area_curvature: float
    outer_areas: tuple[int, int]
    crossing: tuple[tuple[SliceIndex, SliceMask], ...]


@dataclass(frozen=True)
class LineGap(Gap):
    """A gap between two open curves or two points. Its keys are the pixels that those lie on."""

    curves: tuple[Curve, Curve]


@dataclass(frozen=True, eq=False)
class FilledSlice:
    """A computed slice, and the gap that it was computed for.

    A region has a `mask`, and a `rim` of (x, y) points on its outline, to a fraction of a pixel. A
    sheet or a track has a `line`. `doubt` runs from 0 to 1. `paths` are some of the paths that were
    traced through the whole gap, as [path, slice] of (i, j, k).
    """

    gap: Gap
    plane: SliceIndex
    doubt: float
    mask: SliceMask | None = None
    rim: Float64Array | None = None
    line: Float64Array | None = None
    paths: Float64Array | None = None

    def curves(self) -> tuple[Curve, ...]:
        """Fit splines that follow it closely, so that it can be edited."""
        if self.line is None:
            mask = self.mask or EMPTY_MASK
            tolerance = min(max(math.sqrt(mask.area) * _TOLERANCE_PER_WIDTH, _CURVE_TOLERANCE), 1)
            return fit_outlines(trace_outlines(mask), tolerance)
        if len(self.line) == 1:
            return (Curve((tuple(self.line[0].tolist()),), closed=False),)
        return (Curve.fit(self.line, _CURVE_TOLERANCE, closed=False),)


FillSteps = Iterator[FilledSlice | None]
"""Yields each filled slice of a gap, and None wherever the work before them can pause."""


def find_region_gaps(keys: MaskStack, settings: FillOptions) -> list[Gap]:
    """Return the gaps between a region's keys along each axis. An empty key is an end."""
    gaps: list[Gap] = []
    for axis in Axis:
        drawn = sorted((plane.slice, mask) for plane, mask in keys.items() if plane.axis is axis)
        crossing = tuple((plane, keys[plane]) for plane in sorted(keys) if plane.axis is not axis)
        areas = [0, *(mask.area for _, mask in drawn), 0]
        slopes = [(b.area - a.area) / (n - m) for (m, a), (n, b) in pairwise(drawn)]
        bends = [
            (after - before) / (drawn[n + 2][0] - drawn[n][0]) if drawn[n + 1][1].area else None
            for n, (before, after) in enumerate(pairwise(slopes))
        ]
        for n, ((first, start), (last, end)) in enumerate(pairwise(drawn)):
            if last - first > 1 and (start.area or end.area):
                nearby = [bend for bend in bends[max(n - 1, 0) : n + 1] if bend is not None]
                context = fmean(nearby or [0]), (areas[n], areas[n + 3]), crossing
                gaps.append(RegionGap(axis, first, last, start, end, settings, *context))
    return gaps


def find_line_gaps(
    curves: Mapping[SliceIndex, Curve], keys: MaskStack, settings: FillOptions
) -> list[Gap]:
    """Return the gaps between the curves of a sheet or a track, whose slices are parallel."""
    return [
        LineGap(a.axis, a.slice, b.slice, keys[a], keys[b], settings, (curves[a], curves[b]))
        for a, b in pairwise(sorted(keys))
        if b.slice - a.slice > 1
    ]


def suggest_slice(filled: Iterable[FilledSlice]) -> SliceIndex | None:
    """Return the slice on which another curve would help most, if any slice is filled.

    Each slice's error is estimated from its doubt and its area. The suggestion is the centre of
    that error, within the gap that has the most.
    """
    errors: dict[Gap, dict[int, float]] = defaultdict(dict)
    for filled_slice in filled:
        gap, number, mask = (
            filled_slice.gap,
            filled_slice.plane.slice,
            filled_slice.mask or EMPTY_MASK,
        )
        fraction = (number - gap.first) / gap.length
        area = max((1 - fraction) * gap.start.area + fraction * gap.end.area, mask.area)
        errors[gap][number] = (filled_slice.doubt + 1e-4) ** _DOUBT_EXPONENT * area
    if not errors:
        return None
    gap = max(errors, key=lambda gap: (sum(errors[gap].values()), -gap.first))
    slices, weights = zip(*errors[gap].items(), strict=True)
    return SliceIndex(gap.axis, round(float(np.average(slices, weights=weights))))
