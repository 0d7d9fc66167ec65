"""Chooses the slice on which to draw next."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from interslice.masks.slice_mask import EMPTY_MASK
from interslice.masks.stack import SliceIndex
from interslice.model.gaps import FilledSlice, Gap

# Slight doubt is mostly the grain of the outline, which no curve removes, so it counts for less.
_DOUBT_EXPONENT = 1.5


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
