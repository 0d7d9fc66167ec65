"""The flows between neighbouring slices of one volume, computed on demand and kept."""

import math
from collections import OrderedDict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from interslice.grid import Axis
from interslice.planes import Plane
from interslice.surfaces.resampling import Lattice, Resampler
from interslice.volume import Volume
from interslice_kernels.flow import PairRegistration
from interslice_kernels.runtime import Floats, Runtime

DEFAULT_BUDGET = 512 * 2**20
_LARGEST_FULL_SIZE = 256 * 256
_SAMPLED_SLICES = 12
_EDGE_PERCENTILE = 75
_EDGES_PER_RANGE = 10


class Registration:
    """A flow depends on its two slices alone, so no result depends on what is cached."""

    def __init__(self, runtime: Runtime, volume: Volume, budget: int = DEFAULT_BUDGET) -> None:
        self.runtime, self.volume = runtime, volume
        self._budget, self._bytes = budget, 0
        self._cache: OrderedDict[Plane, NDArray[np.float16]] = OrderedDict()
        self._workers: dict[Axis, tuple[Resampler, PairRegistration]] = {}

    def lattice(self, axis: Axis) -> Lattice:
        """Where the flows lie. Large slices are registered at half resolution."""
        height, width = self.volume.grid.slice_shape(axis)
        if height * width <= _LARGEST_FULL_SIZE:
            return Lattice((height, width))
        return Lattice((math.ceil(height / 2), math.ceil(width / 2)), step=(2, 2))

    def flow(self, axis: Axis, source: int, target: int) -> NDArray[np.float16]:
        """u, x then y in pixels of `lattice`, with source(p + u(p)) ≈ its neighbour target(p)."""
        flow: NDArray[np.float16] = self._pair(Plane(axis, min(source, target)))[
            int(source > target)
        ]
        return flow

    def precompute(self, around: Plane) -> Iterator[tuple[int, int]]:
        """Register outward from a slice, as far as the budget holds. Yields done and total."""
        axis = around.axis
        pairs = range(self.volume.grid.count(axis) - 1)
        affordable = self._budget // (8 * math.prod(self.lattice(axis).shape))
        nearest = sorted(pairs, key=lambda n: abs(n + 0.5 - around.slice))[:affordable]
        missing = [n for n in nearest if Plane(axis, n) not in self._cache]
        for done, n in enumerate(missing, len(nearest) - len(missing) + 1):
            self._pair(Plane(axis, n))
            yield done, len(nearest)

    def _pair(self, lower: Plane) -> NDArray[np.float16]:
        if lower not in self._cache:
            self._cache[lower] = self._register(lower).astype(np.float16)
            self._bytes += self._cache[lower].nbytes
        self._cache.move_to_end(lower)
        flows = self._cache[lower]
        while self._bytes > self._budget:
            self._bytes -= self._cache.popitem(last=False)[1].nbytes
        return flows

    def _register(self, lower: Plane) -> Floats:
        axis = lower.axis
        if axis not in self._workers:
            whole, lattice = Lattice(self.volume.grid.slice_shape(axis)), self.lattice(axis)
            register = PairRegistration(self.runtime, *lattice.shape)
            self._workers[axis] = Resampler(whole, lattice), register
        shrink, register = self._workers[axis]
        zero, unit = self._intensity_scale
        slices = axis.slices(self.volume.voxels)[lower.slice : lower.slice + 2]
        return register(
            np.clip((np.array([shrink(each) for each in slices]) - zero) / unit, -50, 50)
        )

    @cached_property
    def _intensity_scale(self) -> tuple[float, float]:
        """The value to call 0 and the difference to call 1.

        The unit follows the contrast between neighbouring voxels where that is small beside the
        whole range, so that soft tissue counts in a CT which also holds air and bone.
        """
        voxels = self.volume.voxels
        stride = max(1, len(voxels) // _SAMPLED_SLICES)
        low, middle, high = np.percentile(self.volume.sample(), [1, 50, 99])
        slices = voxels[stride // 2 :: stride, ::2].astype(np.float32)
        edges = np.abs(slices[..., 2:] - slices[..., :-2])
        edges = edges[edges > 0]
        if edges.size == 0:
            return float(middle), float(high - low) or 1.0
        local = _EDGES_PER_RANGE * float(np.percentile(edges, _EDGE_PERCENTILE))
        return float(middle), min(float(high - low) or local, local)
