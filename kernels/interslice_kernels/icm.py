"""Launchers for iterated conditional modes (ICM) under the oriented prior."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.prior import Prior
from interslice_kernels.runtime import Buffer, Float32Array, Runtime

_Indices = NDArray[np.intp]
_FRAME_BYTES = 8  # Two packed directions.
_MAX_BYTES = 2**31 - 1  # A place in a slab is a 32-bit number.
# A slab has two more slices on each side: one for its neighbour's voxels, and one for the voxels
# that those wake.
_BORDER = 2


class Icm:
    """Grows an object by iterated conditional modes.

    The candidates are the voxels at the ascending flat `indices` of a volume of this `shape`.
    A candidate joins the object once the weights of its neighbours there reach its cost.
    `frames` has a row of two packed directions for each candidate.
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
            for slices, part in _split_into_slabs(runtime, shape, indices)
        ]

    def start(self, costs: Float32Array, strength: float) -> None:
        """Start from an empty object, with these costs and the weights multiplied by `strength`."""
        for slab in self._slabs:
            slab.start(costs[slab.part])
        self.strengthen(strength)

    def strengthen(self, strength: float) -> None:
        """Go on from the present object under a stronger prior."""
        self._strength = strength
        for slab in self._slabs:
            slab.wake()

    def sweep(self) -> _Indices:
        """Run one more sweep, and return the numbers of the candidates that join in it."""
        joined = [slab.sweep(self._table, self._strength) for slab in self._slabs]
        for (lower, below), (upper, above) in pairwise(zip(self._slabs, joined, strict=True)):
            upper.admit(self._indices[below])
            lower.admit(self._indices[above])
        return np.concatenate(joined)


def _split_into_slabs(
    runtime: Runtime, shape: tuple[int, ...], indices: _Indices
) -> Iterator[tuple[range, slice]]:
    """Yield the slices and the candidates of each slab, which fits the device's largest buffer."""
    depth, height, width = shape
    limit = min(runtime.largest_buffer, _MAX_BYTES)
    max_depth = limit // ((height + 2) * (width + 2)) - 2 * _BORDER
    starts, first = indices.searchsorted(np.arange(depth + 1) * height * width), 0
    while first < depth:
        fitting = int(starts.searchsorted(starts[first] + limit // _FRAME_BYTES, "right")) - 1
        end = max(min(first + max_depth, fitting), first + 1)
        if starts[end] > starts[first]:
            yield range(first, end), slice(starts[first], starts[end])
        first = end


class _Slab:
    """The state of ICM on some consecutive `slices`, whose candidates are a `part` of all."""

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
        self._strides = self._width + 2, (self._width + 2) * (self._height + 2)
        self._count, self._size = len(indices), (len(slices) + 2 * _BORDER) * self._strides[1]
        self._places = self._upload_places(indices)
        self._frames = runtime.constants(np.ascontiguousarray(frames))
        self._woken, self._object = runtime.buffer(self._size), runtime.buffer(self._size)
        self._joins = runtime.buffer(self._count)

    def start(self, costs: Float32Array) -> None:
        self._costs = self._runtime.constants(costs)
        self._runtime.fill(self._object, 0, self._size)

    def wake(self) -> None:
        """Have the next sweep decide on every candidate again."""
        self._runtime.fill(self._woken, 1, self._size)

    def sweep(self, table: Buffer, strength: float) -> _Indices:
        runtime, state = self._runtime, (self._joins, self._woken, self._object, self._places)
        terms = self._costs, self._frames, table, strength
        runtime.launch_list(self._count, "icm_decide", *state, *terms, *self._strides)
        runtime.launch_list(self._count, "icm_commit", *state, *self._strides)
        return np.flatnonzero(runtime.read(self._joins, self._count, bool)) + int(self.part.start)

    def admit(self, indices: _Indices) -> None:
        """Take into the object those of another slab's voxels that touch this one."""
        slices = indices // (self._height * self._width)
        touching = indices[(slices == self._slices.start - 1) | (slices == self._slices.stop)]
        if count := len(touching):
            state = self._runtime.constants(np.ones(count, bool)), self._woken, self._object
            self._runtime.launch_list(
                count, "icm_commit", *state, self._upload_places(touching), *self._strides
            )

    def _upload_places(self, indices: _Indices) -> Buffer:
        """Convert flat indices in the volume to places in the slab's padded buffers."""
        (row, plane), rows = self._strides, indices // self._width
        places = indices + 2 * rows + 2 * row * (rows // self._height)
        places += (_BORDER - self._slices.start) * plane + row + 1
        return self._runtime.constants(places.astype(np.int32))
