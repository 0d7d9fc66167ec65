"""Tells apart the passes of a scanner within one series, and joins those that continue another.

A pass is a list of heights in millimetres along the slices' normal, each with its frame.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.io.dicom.files import Frame

_JITTER = 0.1  # Of a step.
_MOST_SHARED, _FEW_SLICES = 0.4, 2  # A share of the shorter pass, and a count.
_REGULAR_SHARE, _MOST_COMPARED = 0.7, 20
_WIDEST_GAP = 5  # Steps.
_WHOLE = 0.75  # Slices at least this thick, in steps, leave no room for others between them.


class Pass(NamedTuple):
    """`frames` are in the order of their `heights`."""

    label: Hashable
    frames: list[Frame]
    heights: Float64Array

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.heights)))


def heights_of(frames: Sequence[Frame]) -> Float64Array:
    return np.array([frame.corner for frame in frames]) @ frames[0].normal


def is_steady(heights: Float64Array, ratio: float = 1 + 2 * _JITTER) -> bool:
    """Whether most steps are within that ratio of the next. Those of shuffled passes alternate."""
    steps = np.diff(np.sort(heights))
    alike = np.maximum(steps[1:], steps[:-1]) < ratio * np.minimum(steps[1:], steps[:-1])
    return bool(2 * alike.sum() > len(alike))


def passes_of(frames: list[Frame], labels: Sequence[Hashable], least: int) -> list[Pass]:
    """By their labels, or none unless each is a sweep of `least` frames or more."""
    heights, members = heights_of(frames), defaultdict(list)
    for n, label in enumerate(labels):
        members[label].append(n)
    if len(members) < 2 or min(map(len, members.values())) < least:
        return []
    passes = []
    for label, own in members.items():
        own.sort(key=heights.__getitem__)
        passes.append(Pass(label, [frames[n] for n in own], heights[own]))
    is_piled = any(np.diff(each.heights).min() <= frames[0].same_place for each in passes)
    return [] if is_piled or not all(map(_is_a_sweep, passes)) or _has_nested(passes) else passes


def runs_in_order(frames: list[Frame]) -> list[int]:
    """A label for each frame, which changes where the step from the one before does."""
    steps, labels, length = np.diff(heights_of(frames)), [0], 1
    for n, step in enumerate(steps):
        goes_on = length == 1 or abs(step - steps[n - 1]) <= 2 * _JITTER * abs(steps[n - 1])
        length = length + 1 if goes_on else 1
        labels.append(labels[-1] + (not goes_on))
    return labels


def runs_of_step(frames: list[Frame], step: float) -> list[int]:
    """A label for each frame, shared by those that follow each other at that step."""
    heights, labels, tops = heights_of(frames), [0] * len(frames), list[float]()
    for n in np.argsort(heights).tolist():
        misses = np.abs(heights[n] - step - np.array(tops))
        if not tops or misses.min() > _JITTER * step:
            labels[n] = len(tops)
            tops.append(heights[n])
        else:
            labels[n] = int(misses.argmin())
            tops[labels[n]] = heights[n]
    return labels


def chained(passes: list[Pass], may_overlap: bool) -> list[list[Pass]]:
    """Each chain holds passes that continue each other, from the lowest up."""
    chains: list[list[Pass]] = []
    for new in passes:
        fits = (c for c in chains if all(_continues(e, new, may_overlap) for e in c))
        if chain := next(fits, None):
            chain.append(new)
        else:
            chains.append([new])
    return [sorted(chain, key=lambda each: each.heights[0]) for chain in chains]


def parted_at_gaps(chain: list[Pass]) -> list[list[Pass]]:
    parts = [chain[:1]]
    for lower, upper in pairwise(chain):
        if upper.heights[0] - lower.heights[-1] > _WIDEST_GAP * max(lower.step, upper.step):
            parts.append([])
        parts[-1].append(upper)
    return parts


def joined(chain: list[Pass]) -> list[Frame]:
    """Without the frames of a pass that lie where the one below has been."""
    frames = list(chain[0].frames)
    for lower, upper in pairwise(chain):
        step, above = min(lower.step, upper.step), upper.heights - lower.heights[-1]
        # One short step does no harm, but several would be taken for the stack's own.
        least = step * (1 - _JITTER if above[0] <= _JITTER * step else 0.5 if len(chain) > 2 else 0)
        frames += [frame for frame, at in zip(upper.frames, above, strict=True) if at >= least]
    return frames


def interleave_evenly(passes: list[Pass]) -> bool:
    """Whether, where two passes first overlap, all the slices together are evenly spaced."""
    for first, second in combinations(passes, 2):
        low = max(first.heights[0], second.heights[0])
        high = min(first.heights[-1], second.heights[-1])
        if low < high:
            every = np.concatenate([each.heights for each in passes])
            within = every[(every >= low) & (every <= high)]
            return len(within) > 3 and is_steady(within)
    return False


def are_each_whole(passes: list[Pass]) -> bool:
    """Unlike the packages of an MR scan, which take every other slice and need each other."""
    return all(each.frames[0].length("SliceThickness") >= _WHOLE * each.step for each in passes)


def _is_a_sweep(own: Pass) -> bool:
    """Frames that share a value only by chance lie at any steps."""
    steps = np.diff(own.heights)
    return bool(np.mean(np.abs(steps / own.step - 1) <= 2 * _JITTER) >= _REGULAR_SHARE)


def _has_nested(passes: list[Pass]) -> bool:
    """Whether one fills a hole in another, so that they were one sweep after all."""
    return any(
        0
        < np.searchsorted(outer.heights, inner.heights[0])
        == np.searchsorted(outer.heights, inner.heights[-1], "right")
        < len(outer.heights)
        for outer, inner in permutations(passes[:_MOST_COMPARED], 2)
    )


def _continues(first: Pass, second: Pass, may_overlap: bool) -> bool:
    step = min(first.step, second.step)
    low, high = max(first.heights[0], second.heights[0]), min(first.heights[-1], second.heights[-1])
    shared = (high - low) / step + 1
    shorter = min(np.ptp(each.heights) for each in (first, second)) / step + 1
    most = max(_MOST_SHARED * shorter, min(_FEW_SLICES, shorter / 2))
    return bool(shared <= most + _JITTER if may_overlap else shared < 1 - _JITTER)
