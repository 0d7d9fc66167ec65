"""Tells apart the passes of a scanner within one series, and joins those that continue another.

A frame's height is its position in millimetres along the normal of the slices.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.io.dicom.files import Frame

_JITTER = 0.1  # How far a slice may be out of place, as a fraction of a step.
# Table passes may overlap by this fraction of the shorter one, or by this many slices.
_MAX_OVERLAP_FRACTION, _MAX_OVERLAP_SLICES = 0.4, 2
_MIN_REGULAR_FRACTION = 0.7  # The fraction of a pass's steps that must be near its median step.
_MAX_COMPARED_PASSES = 20
_MAX_GAP = 5  # Passes that are more steps apart than this are separate volumes.
# Slices at least this thick, in steps, leave no space for others between them.
_MIN_COVERING_THICKNESS = 0.75


class Pass(NamedTuple):
    """The frames that a scanner took in one go, in the order of their `heights`."""

    label: Hashable
    frames: list[Frame]
    heights: Float64Array

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.heights)))


def measure_heights(frames: Sequence[Frame]) -> Float64Array:
    return np.array([frame.corner for frame in frames]) @ frames[0].normal


def is_steady(heights: Float64Array, ratio: float = 1 + 2 * _JITTER) -> bool:
    """Return whether most steps are within `ratio` of the next. Those of mixed passes alternate."""
    steps = np.diff(np.sort(heights))
    alike = np.maximum(steps[1:], steps[:-1]) < ratio * np.minimum(steps[1:], steps[:-1])
    return bool(2 * alike.sum() > len(alike))


def group_into_passes(
    frames: list[Frame], labels: Sequence[Hashable], min_frames: int
) -> list[Pass]:
    """Group frames into passes by their labels.

    The result is empty unless there are several, and each is regular and has `min_frames` or more.
    """
    heights, members = measure_heights(frames), defaultdict(list)
    for n, label in enumerate(labels):
        members[label].append(n)
    if len(members) < 2 or min(map(len, members.values())) < min_frames:
        return []
    passes = []
    for label, indices in members.items():
        indices.sort(key=heights.__getitem__)
        passes.append(Pass(label, [frames[n] for n in indices], heights[indices]))
    is_piled = any(
        np.diff(scan_pass.heights).min() <= frames[0].position_tolerance for scan_pass in passes
    )
    return [] if is_piled or not all(map(_is_regular, passes)) or _has_nested(passes) else passes


def label_by_order(frames: list[Frame]) -> list[int]:
    """Label each frame, starting a new label wherever the step from the frame before changes."""
    steps, labels, length = np.diff(measure_heights(frames)), [0], 1
    for n, step in enumerate(steps):
        goes_on = length == 1 or abs(step - steps[n - 1]) <= 2 * _JITTER * abs(steps[n - 1])
        length = length + 1 if goes_on else 1
        labels.append(labels[-1] if goes_on else labels[-1] + 1)
    return labels


def label_by_step(frames: list[Frame], step: float) -> list[int]:
    """Label each frame, giving the same label to those that follow each other at this step."""
    heights, labels, tops = measure_heights(frames), [0] * len(frames), list[float]()
    for n in np.argsort(heights).tolist():
        misses = np.abs(heights[n] - step - np.array(tops))
        if not tops or misses.min() > _JITTER * step:
            labels[n] = len(tops)
            tops.append(heights[n])
        else:
            labels[n] = int(misses.argmin())
            tops[labels[n]] = heights[n]
    return labels


def chain_passes(passes: list[Pass], may_overlap: bool) -> list[list[Pass]]:
    """Group passes into chains that continue each other, each from its lowest pass up."""
    chains: list[list[Pass]] = []
    for new in passes:
        fits = (
            chain for chain in chains if all(_continues(old, new, may_overlap) for old in chain)
        )
        if fitting := next(fits, None):
            fitting.append(new)
        else:
            chains.append([new])
    return [sorted(chain, key=lambda member: member.heights[0]) for chain in chains]


def split_at_gaps(chain: list[Pass]) -> list[list[Pass]]:
    """Split a chain wherever two of its passes are many steps apart."""
    parts = [chain[:1]]
    for lower, upper in pairwise(chain):
        if upper.heights[0] - lower.heights[-1] > _MAX_GAP * max(lower.step, upper.step):
            parts.append([])
        parts[-1].append(upper)
    return parts


def join_chain(chain: list[Pass]) -> list[Frame]:
    """Return the frames of a chain, without those of a pass that lie within the pass below."""
    frames = list(chain[0].frames)
    for lower, upper in pairwise(chain):
        step, above = min(lower.step, upper.step), upper.heights - lower.heights[-1]
        if above[0] <= _JITTER * step:
            min_height = step * (1 - _JITTER)
        else:
            # One short step does no harm, but several would be taken for the stack's own.
            min_height = step / 2 if len(chain) > 2 else 0
        frames += [
            frame for frame, height in zip(upper.frames, above, strict=True) if height >= min_height
        ]
    return frames


def interleave_evenly(passes: list[Pass]) -> bool:
    """Return whether all the slices together are evenly spaced where two passes first overlap."""
    for first, second in combinations(passes, 2):
        low = max(first.heights[0], second.heights[0])
        high = min(first.heights[-1], second.heights[-1])
        if low < high:
            heights = np.concatenate([scan_pass.heights for scan_pass in passes])
            within = heights[(heights >= low) & (heights <= high)]
            return len(within) > 3 and is_steady(within)
    return False


def are_each_complete(passes: list[Pass]) -> bool:
    """Return whether the slices of each pass are thick enough to cover its stretch by themselves.

    Those of an MR scan's packages are not, since each package takes every other slice.
    """
    return all(
        scan_pass.frames[0].length("SliceThickness") >= _MIN_COVERING_THICKNESS * scan_pass.step
        for scan_pass in passes
    )


def _is_regular(candidate: Pass) -> bool:
    """Return whether most steps are equal. Frames that share a tag by chance lie at any steps."""
    steps = np.diff(candidate.heights)
    return bool(np.mean(np.abs(steps / candidate.step - 1) <= 2 * _JITTER) >= _MIN_REGULAR_FRACTION)


def _has_nested(passes: list[Pass]) -> bool:
    """Return whether one pass fills a hole in another, so that they were one after all."""
    return any(
        0
        < np.searchsorted(outer.heights, inner.heights[0])
        == np.searchsorted(outer.heights, inner.heights[-1], "right")
        < len(outer.heights)
        for outer, inner in permutations(passes[:_MAX_COMPARED_PASSES], 2)
    )


def _continues(first: Pass, second: Pass, may_overlap: bool) -> bool:
    """Return whether two passes lie end to end, overlapping a little at most."""
    step = min(first.step, second.step)
    low, high = max(first.heights[0], second.heights[0]), min(first.heights[-1], second.heights[-1])
    shared = (high - low) / step + 1
    shorter = min(np.ptp(scan_pass.heights) for scan_pass in (first, second)) / step + 1
    max_shared = max(_MAX_OVERLAP_FRACTION * shorter, min(_MAX_OVERLAP_SLICES, shorter / 2))
    return bool(shared <= max_shared + _JITTER if may_overlap else shared < 1 - _JITTER)
