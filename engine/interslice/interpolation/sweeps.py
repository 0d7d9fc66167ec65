"""Streams both keys' cost fields through a gap, in slabs that fit the device."""

import math
from collections.abc import Generator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.chunks import chunks_with_halo
from interslice.interpolation.parameters import FillParameters, get_transition
from interslice.interpolation.resampling import Lattice, Resampler
from interslice.interpolation.workspace import Workspace
from interslice.model.fill_options import Method
from interslice.model.gaps import RegionGap
from interslice_kernels.costs import DOWN, FLOW_PLANES, UP, Sweep, advance
from interslice_kernels.runtime import DeviceStack
from interslice_kernels.scores import JoinedSweeps, join_sweeps

_MAX_SLAB_SLICES = 72  # This bounds the memory in use, and the wait to cancel.


class Slab(NamedTuple):
    """Some consecutive slices of a gap, with their intensities and what the sweeps found there.

    `steps` selects them from all the gap's slices, keys included. Filters across the slices give
    right results only on the slab's `own` planes. The others overlap with its neighbours.
    """

    steps: slice
    own: range
    images: DeviceStack
    joined: JoinedSweeps


def sweep_gap(
    gap: RegionGap,
    space: Workspace,
    halo: int,
    parameters: FillParameters,
    course: Float64Array | None = None,
) -> Generator[None, None, list[Slab]]:
    """Stream each key's cost fields right through to the other key, and return the slabs.

    `halo` is how many slices away the filters that follow will look. A `course` gives the
    region's centre (y, x) on each slice, and everything then moves with that instead of the flows.
    """
    runtime, shape = space.runtime, space.lattice.shape
    transition = get_transition(gap.fill_options, Method.REGIONS, parameters)
    # The flows are the largest buffer.
    capacity = min(runtime.count_planes_per_buffer(*shape) // FLOW_PLANES, _MAX_SLAB_SLICES)
    parts = _split_evenly(gap.length + 1, capacity, halo)
    slices = [range(gap.first, gap.last + 1)[steps] for steps, _ in parts]

    def start_sweep(direction: int, n: int, previous: Sweep | None) -> Sweep:
        sweep = Sweep(runtime, direction, len(slices[n]), shape)
        if previous is None:
            return sweep.start(space.keys, 0 if direction == UP else 1)
        if direction == UP:
            return sweep.resume(previous, slices[n - 1].index(slices[n][0]))
        return sweep.resume(previous, slices[n + 1].index(slices[n][-1]))

    def upload_flows(n: int) -> Generator[None, None, DeviceStack]:
        if course is None:
            return (yield from space.upload_flows(slices[n]))
        steps = np.diff(course[parts[n][0], ::-1], axis=0)
        flows = np.hstack([-steps, steps]).reshape(-1, 1, 1)
        return Resampler(
            runtime, Lattice((1, 1), step=(shape[0], shape[1])), Lattice(shape)
        ).upload([flows])

    images: list[DeviceStack] = []
    ups: list[Sweep] = []
    for n, part in enumerate(slices):
        images.append(space.upload_intensities(part))
        ups.append(start_sweep(UP, n, ups[-1] if n else None))
        # The last slab is swept up below, in the same launch that sweeps it down.
        if n < len(slices) - 1:
            advance(runtime, [ups[n]], images[n], (yield from upload_flows(n)), transition)
    slabs: list[Slab] = []
    down = None
    for n, (steps, own) in reversed(list(enumerate(parts))):
        up, down = ups.pop(), start_sweep(DOWN, n, down)
        flows = yield from upload_flows(n)
        advance(runtime, [down] if slabs else [up, down], images[n], flows, transition)
        joined = join_sweeps(
            runtime,
            up,
            down,
            space.keys,
            start=steps.start,
            length=gap.length,
            offset=parameters.costs.offset,
            knee=parameters.score.carried_knee,
            min_fraction=parameters.score.min_ratio_fraction,
            is_rigid=course is not None,
        )
        slabs.insert(0, Slab(steps, own, images[n], joined))
    return slabs


@lru_cache  # Most gaps have the same length, and a small one is filled in a millisecond or two.
def _split_evenly(count: int, capacity: int, halo: int) -> tuple[tuple[slice, range], ...]:
    """Return the steps and the own planes of slabs of like size, with `capacity` slices at most."""
    pieces = 1 if count <= capacity else math.ceil(count / max(capacity - 2 * halo, 1))
    chunks = chunks_with_halo(count, math.ceil(count / pieces), halo)
    return tuple((chunk.outer[0], range(*chunk.inner.start, *chunk.inner.stop)) for chunk in chunks)
