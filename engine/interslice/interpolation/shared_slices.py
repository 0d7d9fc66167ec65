"""Finds the slices that were drawn for all labels at once, so that one missing there is absent.

Labels that are each drawn on their own slices also meet on some, by chance or because they start
together. So a label counts as sharing only where it keeps in step with the others.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from interslice.image.grid import Axis
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.model.fill_marks import find_crossed_slices

_Keys = Mapping[int, SliceMask]
"""A label's keys across one axis, by slice number and in order."""


def find_blanks(keys: Mapping[int, MaskStack]) -> dict[int, frozenset[SliceIndex]]:
    """Return, for each label, the slices that it shares with others and is missing from."""
    blanks: dict[int, set[SliceIndex]] = {label: set() for label in keys}
    for axis in Axis:
        parallel = {
            label: {plane.slice: masks[plane] for plane in sorted(masks) if plane.axis is axis}
            for label, masks in keys.items()
        }
        drawn = {label: masks for label, masks in parallel.items() if masks}
        for label, numbers in _find_shared_slices(drawn).items():
            blanks[label] |= {SliceIndex(axis, n) for n in numbers - drawn[label].keys()}
    return {
        label: frozenset(planes and planes - find_crossed_slices(keys[label]))
        for label, planes in blanks.items()
    }


def _find_shared_slices(drawn: Mapping[int, _Keys]) -> dict[int, set[int]]:
    """Return, for each label, the slices of those labels with which it keeps in step."""
    shared: dict[int, set[int]] = {label: set() for label in drawn}
    patterns = {tuple(keys) for keys in drawn.values()}
    for label, keys in drawn.items():
        for numbers in patterns:
            within = {n: keys[n] for n in keys if numbers[0] <= n <= numbers[-1]}
            if len(within) > 1 and within.keys() <= set(numbers) and _keeps_step(within, numbers):
                # Where the label goes on past the other's end, that end is none of its slices.
                first = min(within) if min(keys) < numbers[0] else numbers[0]
                last = max(within) if max(keys) > numbers[-1] else numbers[-1]
                shared[label].update(n for n in numbers if first <= n <= last)
    # Where the whole volume is drawn at one step, no single label need span another's absence.
    uses = Counter(n for keys in drawn.values() for n in keys)
    every = tuple(sorted(uses))
    if _is_regular(every):
        in_step = [label for label, keys in drawn.items() if _keeps_step(keys, every)]
        is_common = sum(len(drawn[label]) > 1 for label in in_step) > 1
        for label in in_step if is_common and max(uses.values()) > 1 else ():
            spans = [(min(keys), max(keys)) for other, keys in drawn.items() if other != label]
            alone = [n for n in drawn[label] if uses[n] == 1]
            if not any(first < n < last for n in alone for first, last in spans):
                shared[label].update(every)
    return shared


def _is_regular(numbers: tuple[int, ...]) -> bool:
    """Return whether slices lie at one step of 2 or more, though some may be left out."""
    spacings = [after - before for before, after in pairwise(numbers)]
    step = min(spacings, default=0)
    is_on_step = step > 1 and not any(spacing % step for spacing in spacings)
    return is_on_step and 2 * spacings.count(step) > len(spacings) > 1


def _keeps_step(keys: _Keys, numbers: tuple[int, ...]) -> bool:
    """Return whether a label takes these slices one by one, and is not just drawn more sparsely.

    Each gap that skips some must be outweighed by one that skips none and is about as long as
    theirs. Skipping is no sign of sparser keys if it is from one place to quite another.
    """
    is_inner = numbers[0] < min(keys) or max(keys) < numbers[-1]
    lengths, skipped_steps = [], []
    for first, last in pairwise(keys):
        steps = bisect_left(numbers, last) - bisect_left(numbers, first)
        if steps == 1:
            lengths.append(last - first)
        elif not is_inner or keys[first].count_shared(keys[last]):
            skipped_steps.append((last - first) / steps)
    shortest = min(skipped_steps, default=0) / 2
    return sum(length > shortest for length in lengths) >= len(skipped_steps)
