"""Streams both keys' cost fields through a gap, in slabs that fit the device."""

import math
from collections.abc import Generator
from typing import NamedTuple

from interslice.interpolation.parameters import get_transition
from interslice.interpolation.workspace import Workspace
from interslice.model.fill_options import Method
from interslice.model.gaps import RegionGap
from interslice_kernels.costs import DOWN, UP, Sweep, advance
from interslice_kernels.runtime import DeviceStack
from interslice_kernels.scores import Joined, join_sweeps

_MOST_SLICES = 72  # Bounds the memory in use, and the wait to cancel.
_WIDEST_STACK = 4  # Planes a slice, which the flows have.
_CARRIED_KNEE = 0.3


class Slab(NamedTuple):
    """`steps` count from the gap's first key. Only the results on its `own` planes are right."""

    steps: range
    own: range
    images: DeviceStack
    joined: Joined


def streamed(gap: RegionGap, space: Workspace, reach: int) -> Generator[None, None, list[Slab]]:
    """`reach` is how many slices away the later filters look."""
    runtime, shape = space.runtime, space.lattice.shape
    transition = get_transition(gap.settings, Method.REGIONS)
    spans = _spans(gap.length, min(runtime.room(*shape) // _WIDEST_STACK, _MOST_SLICES), reach)
    slices = [range(gap.first + steps.start, gap.first + steps.stop) for steps, _ in spans]
    images: list[DeviceStack] = []
    ups: list[Sweep] = []

    def started(way: int, n: int, before: Sweep | None) -> Sweep:
        sweep = Sweep(runtime, way, len(slices[n]), shape)
        if before is None:
            return sweep.start(space.keys, way)
        if way == UP:
            return sweep.resume(before, slices[n - 1].index(slices[n][0]))
        return sweep.resume(before, slices[n + 1].index(slices[n][-1]))

    for n, each in enumerate(slices):
        images.append(space.intensities(each))
        ups.append(started(UP, n, ups[-1] if n else None))
        if each is not slices[-1]:
            advance(runtime, [ups[n]], images[n], (yield from space.flows(each)), transition)
    slabs: list[Slab] = []
    down = None
    for n, (steps, own) in reversed(list(enumerate(spans))):
        up, down = ups.pop(), started(DOWN, n, down)
        flows = yield from space.flows(slices[n])
        advance(runtime, [down] if slabs else [up, down], images[n], flows, transition)
        joined = join_sweeps(runtime, up, down, space.keys, steps.start, gap.length, _CARRIED_KNEE)
        slabs.insert(0, Slab(steps, own, images[n], joined))
    return slabs


def _spans(length: int, most: int, reach: int) -> list[tuple[range, range]]:
    """Each slab's steps, and its own planes. Every step is some slab's own, keys included."""
    if length < most:
        return [(range(length + 1),) * 2]
    size = math.ceil((length + 1) / math.ceil((length + 1) / max(most - 2 * reach, 1)))
    spans = []
    for start in range(0, length + 1, size):
        steps = range(max(start - reach, 0), min(start + size + reach, length + 1))
        spans.append(
            (steps, range(start - steps.start, min(start + size, length + 1) - steps.start))
        )
    return spans
