"""Chooses the slice on which to draw next."""

from collections import defaultdict
from collections.abc import Container, Iterable

import numpy as np

from interslice.masks.slice_mask import EMPTY_MASK
from interslice.masks.stack import SliceIndex
from interslice.model.gaps import FilledSlice, Gap, OpenGap

# Slight doubt is mostly the grain of the outline, which no curve removes, so it counts for less.
_DOUBT_EXPONENT = 1.5
_MIN_CROSSED_SLICES = 6  # On fewer slices, a structure is too coarse to draw in another view.


def suggest_slice(
    filled: Iterable[FilledSlice], approved: Container[SliceIndex] = ()
) -> SliceIndex | None:
    """Return the slice on which another curve would help most, if any is filled and not approved.

    Each slice's error is estimated from its doubt and its area. If most of that lies beyond the
    outer keys, a curve in another view is best, since it settles both ends at once. Otherwise the
    suggestion is the centre of the error, within the gap that has the most.
    """
    errors: dict[Gap, dict[int, float]] = defaultdict(dict)
    for result in filled:
        if result.plane not in approved:
            errors[result.gap][result.plane.slice] = _estimate_error(result)
    if not errors:
        return None
    totals = {gap: sum(by_slice.values()) for gap, by_slice in errors.items()}
    gap = max(totals, key=lambda gap: (totals[gap], -gap.first))
    beyond = {gap: total for gap, total in totals.items() if isinstance(gap, OpenGap)}
    is_long = sum(map(len, errors.values())) >= _MIN_CROSSED_SLICES
    if is_long and 2 * sum(beyond.values()) > sum(totals.values()):
        crossing = _find_crossing_slices(max(beyond, key=lambda gap: (beyond[gap], -gap.first)))
        if plane := next((plane for plane in crossing if plane not in approved), None):
            return plane
    slices, weights = zip(*errors[gap].items(), strict=True)
    centre = np.average(slices, weights=weights)
    return SliceIndex(gap.axis, min(slices, key=lambda n: (abs(n - centre), n)))


def _estimate_error(filled: FilledSlice) -> float:
    gap, area = filled.gap, (filled.mask or EMPTY_MASK).area
    if not isinstance(gap, OpenGap):
        fraction = (filled.plane.slice - gap.first) / gap.length
        area = max(round((1 - fraction) * gap.start.area + fraction * gap.end.area), area)
    return float((filled.doubt + 1e-4) ** _DOUBT_EXPONENT * max(area, 1))


def _find_crossing_slices(gap: OpenGap) -> list[SliceIndex]:
    """Return a slice through the gap's key in each view that has no key, the longer cut first."""
    key, drawn = gap.keys[gap.key.slice], {plane.axis for plane, mask in gap.crossing if mask.area}
    pixels, cuts = key.pixels(), []
    for dimension, axis in enumerate(reversed(gap.axis.in_plane)):
        if axis not in drawn:
            lengths = pixels.sum(axis=1 - dimension)
            # Of the nearly longest cuts, the middle one is least likely to graze the structure.
            long = np.flatnonzero(lengths >= 0.8 * lengths.max())
            at = int(long[len(long) // 2])
            cuts.append((-lengths[at], SliceIndex(axis, key.box[dimension].start + at)))
    return [plane for _, plane in sorted(cuts)]
