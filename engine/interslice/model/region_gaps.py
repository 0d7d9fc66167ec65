"""Divides a region into gaps, and gives each the marks that bear on it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import fmean
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from interslice.image.grid import Axis, Grid
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.model.clicks import Click
from interslice.model.fill_options import FillOptions, Method
from interslice.model.gaps import Gap, KeyMasks, OpenGap, RegionGap

_MAX_SAMPLING_STEP = 20  # Two curves that are further apart were hardly drawn by a rule.


class Marks(NamedTuple):
    """All that the user has said about a region. `Structure` describes the fields."""

    keys: MaskStack
    ends: frozenset[SliceIndex] = frozenset()
    blanks: frozenset[SliceIndex] = frozenset()
    clicks: tuple[Click, ...] = ()
    is_extended: bool = False
    approved: MaskStack = MappingProxyType({})


def choose_main_axis(keys: Iterable[SliceIndex]) -> Axis:
    """Return the axis along which a region is filled: that of most keys, and k in a tie."""
    counts = Counter(plane.axis for plane in keys)
    return max(Axis, key=lambda axis: (counts[axis], axis.number))


def find_region_gaps(marks: Marks, options: FillOptions, grid: Grid) -> list[Gap]:
    """Return the gaps along a region's main axis, in the order of their slices.

    Two keys, or a key and an end, bound a closed gap. Between a key and a blank slice or the edge
    of the scan lies an open gap, if the region is extended or some mark leads there.
    """
    if not marks.keys:
        return []
    axis = choose_main_axis(marks.keys)
    drawn = {**dict.fromkeys(marks.ends, EMPTY_MASK), **marks.keys}
    masks = {plane.slice: mask for plane, mask in drawn.items() if plane.axis is axis}
    limits = {-1, grid.count(axis), *(plane.slice for plane in marks.blanks if plane.axis is axis)}
    bounds = sorted(masks.keys() | limits)
    known = {**dict.fromkeys(marks.blanks, EMPTY_MASK), **drawn}
    crossing = tuple((plane, known[plane]) for plane in sorted(known) if plane.axis is not axis)
    is_sampled = _is_sampled(sum(plane.axis is axis for plane in marks.keys), bounds)
    gaps: list[Gap] = []
    for n, (first, last) in enumerate(pairwise(bounds)):
        start, end = masks.get(first, EMPTY_MASK), masks.get(last, EMPTY_MASK)
        if last - first < 2 or not (start.area or end.area):
            continue
        clicks = tuple(click for click in marks.clicks if click.touches(axis, first, last))
        is_open = first not in masks or last not in masks
        if is_open and not (marks.is_extended or any(click.is_inside for click in clicks)):
            reached = [*find_reached_slices(crossing, axis, first, last)]
            if not reached:
                continue
            # An outer key among several is where the user stopped, so only the overhang is joined.
            if len(masks) > 1:
                first, last = (first, max(reached) + 1) if start.area else (min(reached) - 1, last)
        approved = select_approved(marks.approved, axis, first, last)
        around = [bounds[m] if 0 <= m < len(bounds) else None for m in range(n - 1, n + 3)]
        bend = _measure_bend(around, masks) if options.method is Method.SHAPE and not is_open else 0
        common = axis, first, last, start, end, options, bend, crossing, clicks, approved
        gaps.append(OpenGap(*common, is_sampled=is_sampled) if is_open else RegionGap(*common))
    return gaps


def select_approved(approved: MaskStack, axis: Axis, first: int, last: int) -> KeyMasks:
    """Return the approved slices that meet the gap between two slices across `axis`."""
    return tuple(
        (plane, mask)
        for plane, mask in sorted(approved.items())
        if plane.axis is not axis or first < plane.slice < last
    )


def _is_sampled(keys: int, bounds: list[int]) -> bool:
    """Return whether several keys lie among slices that were drawn at short steps through a scan.

    `bounds` are those slices in order, between the two just outside the scan.
    """
    first, *steps, last = np.diff(bounds).tolist()
    return keys > 1 and len(set(steps)) == 1 and max(first, last) <= steps[0] <= _MAX_SAMPLING_STEP


def find_reached_slices(crossing: KeyMasks, axis: Axis, first: int, last: int) -> Iterator[int]:
    """Yield the slices between two across `axis` on which a crossing key has pixels."""
    for plane, mask in crossing:
        dimension = plane.axis.slice_dimension(axis)
        used = np.flatnonzero(mask.pixels().any(axis=1 - dimension))
        yield from (n for n in (used + mask.box[dimension].start).tolist() if first < n < last)


def _measure_bend(around: list[int | None], masks: dict[int, SliceMask]) -> float:
    """Return a gap's `area_curvature`, from its keys and the two next to them."""
    areas = [(n, masks[n].area) if n in masks else None for n in around]
    bends = [
        ((c[1] - b[1]) / (c[0] - b[0]) - (b[1] - a[1]) / (b[0] - a[0])) / (c[0] - a[0])
        for a, b, c in (areas[:3], areas[1:])
        if a and b and c and b[1]
    ]
    return fmean(bends or [0])
