"""Scores a gap of a region from all the marks that bear on it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from interslice.image.box import Box
from interslice.interpolation.parameters import FillParameters
from interslice.interpolation.regions import score_regions
from interslice.interpolation.registration import Registration
from interslice.interpolation.results import ScoredSlices, enlarge_scores
from interslice.interpolation.workspace import Workspace
from interslice.model.gaps import OpenGap, RegionGap


def solve_gap(
    registration: Registration, gap: RegionGap, parameters: FillParameters
) -> Iterator[ScoredSlices | None]:
    """Yield the scores of all a gap's slices, and None wherever the work can be paused."""
    closed = _round_off(gap, registration) if isinstance(gap, OpenGap) else gap
    space = Workspace(registration, gap.axis, closed.keys, closed.length, parameters.grid)
    for scores in score_regions(closed, space, parameters):
        yield from enlarge_scores(scores, parameters) if scores else [None]
    for axis_slice in gap.planes:
        if not closed.first < axis_slice.slice < closed.last:
            outside = np.ones((1, 1, 1), np.float32)
            yield ScoredSlices(
                axis_slice.slice, Box.whole((1, 1)), outside, np.zeros(1, np.float32)
            )


def _round_off(gap: OpenGap, registration: Registration) -> RegionGap:
    """Close an open gap as far from its key as a ball would end."""
    grid = registration.volume.grid
    area = max(gap.start.area, gap.end.area) * math.prod(grid.pixel_size(gap.axis))
    length = min(math.ceil(math.sqrt(area / math.pi) / grid.step(gap.axis)) + 1, gap.length)
    first = gap.first if gap.direction > 0 else gap.last - length
    last = first + length
    return replace(gap, first=max(first, 0), last=min(last, grid.count(gap.axis) - 1))
