"""Launchers for the ICM of prior.cl."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.prior import Prior
from interslice_kernels.runtime import Buffer, Float32Array, Runtime

_Indices = NDArray[np.intp]
_FRAME_BYTES = 8
_MOST_BYTES = 2**31 - 1  # Places are 32-bit.
# Slices around a slab: one for its neighbours' voxels, and one for those that they wake.
_BORDER = 2


class Icm:
    """Iterated conditional modes over the candidates at the ascending flat `indices` of a volume.

    A candidate joins the object once the weights of its neighbours there reach its cost.
    `frames` has a row of two packed directions for each.
    """

    def __init__(
        self,
        runtime: Runtime,
        shape: tuple[int, ...],
        indices: _Indices,
        frames: Float32Array,
        prior: Prior,
    ) -> None:
        self._indices, self._table = indices, runtime.constants(prior.table)
        self._slabs = [
            _Slab(runtime, shape, slices, part, indices[part], frames[part])
            for slices, part in _cut(runtime, shape, indices)
        ]

    def start(self, costs: Float32Array, strength: float) -> None:
        """Empty the object. The weights are multiplied by `strength`."""
        for slab in self._slabs:
            slab.start(costs[slab.part])
        self.strengthen(strength)

    def strengthen(self, strength: float) -> None:
        """Go on from the present object under a stronger prior."""
        self._strength = strength
        for slab in self._slabs:
            slab.wake()

    def sweep(self) -> _Indices:
        """The numbers of the candidates that join in one more sweep."""
        joined = [slab.sweep(self._table, self._strength) for slab in self._slabs]
        for (lower, below), (upper, above) in pairwise(zip(self._slabs, joined, strict=True)):
            upper.admit(self._indices[below])
            lower.admit(self._indices[above])
        return np.concatenate(joined)


def _cut(
    runtime: Runtime, shape: tuple[int, ...], indices: _Indices
) -> Iterator[tuple[range, slice]]:
    """The slices and the candidates of each slab, as many as the device's buffers hold."""
    depth, height, width = shape
    limit = min(runtime.largest_buffer, _MOST_BYTES)
    deepest = limit // ((height + 2) * (width + 2)) - 2 * _BORDER
    starts, first = indices.searchsorted(np.arange(depth + 1) * height * width), 0
    while first < depth:
        fitting = int(starts.searchsorted(starts[first] + limit // _FRAME_BYTES, "right")) - 1
        end = max(min(first + deepest, fitting), first + 1)
        if starts[end] > starts[first]:
            yield range(first, end), slice(starts[first], starts[end])
        first = end


class _Slab:
    def __init__(
        self,
        runtime: Runtime,
        shape: tuple[int, ...],
        slices: range,
        part: slice,
        indices: _Indices,
        frames: Float32Array,
    ) -> None:
        self._runtime, self._slices, self.part = runtime, slices, part
        _, self._height, self._width = shape
        self._steps = self._width + 2, (self._width + 2) * (self._height + 2)
        self._count, self._size = len(indices), (len(slices) + 2 * _BORDER) * self._steps[1]
        self._places = self._places_of(indices)
        self._frames = runtime.constants(np.ascontiguousarray(frames))
        self._woken, self._object = runtime.buffer(self._size), runtime.buffer(self._size)
        self._joins = runtime.buffer(self._count)

    def start(self, costs: Float32Array) -> None:
        self._costs = self._runtime.constants(costs)
        self._runtime.fill(self._object, 0, self._size)

    def wake(self) -> None:
        self._runtime.fill(self._woken, 1, self._size)

    def sweep(self, table: Buffer, strength: float) -> _Indices:
        runtime, state = self._runtime, (self._joins, self._woken, self._object, self._places)
        weighing = self._costs, self._frames, table, strength
        runtime.launch_over(self._count, "icm_decide", *state, *weighing, *self._steps)
        runtime.launch_over(self._count, "icm_commit", *state, *self._steps)
        return np.flatnonzero(runtime.read(self._joins, self._count, bool)) + int(self.part.start)

    def admit(self, indices: _Indices) -> None:
        """Take into the object those of another slab's voxels that touch this one."""
        slices = indices // (self._height * self._width)
        touching = indices[(slices == self._slices.start - 1) | (slices == self._slices.stop)]
        if count := len(touching):
            state = self._runtime.constants(np.ones(count, bool)), self._woken, self._object
            self._runtime.launch_over(
                count, "icm_commit", *state, self._places_of(touching), *self._steps
            )

    def _places_of(self, indices: _Indices) -> Buffer:
        (row, plane), rows = self._steps, indices // self._width
        places = indices + 2 * rows + 2 * row * (rows // self._height)
        places += (_BORDER - self._slices.start) * plane + row + 1
        return self._runtime.constants(places.astype(np.int32))
