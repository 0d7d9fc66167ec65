"""The flows between neighbouring slices of one volume, computed on demand and kept."""

import math
from collections import OrderedDict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from interslice.image.grid import Axis
from interslice.image.quantiles import quantiles
from interslice.image.volume import Volume
from interslice.interpolation.resampling import Lattice, Resampler
from interslice.masks.stack import SliceIndex
from interslice_kernels.filters import rescale
from interslice_kernels.flow import FURTHEST, PairRegistration
from interslice_kernels.runtime import Runtime

Flows = NDArray[np.int16]
FLOW_UNITS = 2 ** int(math.log2(np.iinfo(np.int16).max / FURTHEST))
"""To a pixel."""

_BUDGETS = 72 * 2**20, 2**30
_IDLE_BYTES = 32 * 2**20
_OUTLIER = 50
_LARGEST_FULL_SIZE = 256 * 256
_SAMPLED_SLICES = 12
_EDGE_QUANTILE = 0.75
_EDGES_PER_RANGE = 10


class Registration:
    """A flow depends on its two slices alone, so no result depends on what is cached.

    The cache holds `budget` bytes. By default that is as many as the image has, within limits.
    """

    def __init__(self, runtime: Runtime, volume: Volume, budget: int | None = None) -> None:
        self.runtime, self.volume = runtime.recycling(), volume
        usual = min(max(volume.voxels.nbytes, _BUDGETS[0]), _BUDGETS[1])
        self._budget, self._bytes = usual if budget is None else budget, 0
        self._cache: OrderedDict[SliceIndex, Flows] = OrderedDict()
        self._register_pair = PairRegistration(self.runtime)

    def lattice(self, axis: Axis) -> Lattice:
        """Where the flows lie. Large slices are registered at half resolution."""
        height, width = self.volume.grid.slice_shape(axis)
        if height * width <= _LARGEST_FULL_SIZE:
            return Lattice((height, width))
        return Lattice((math.ceil(height / 2), math.ceil(width / 2)), step=(2, 2))

    def flows(self, lower: SliceIndex) -> Flows:
        """Between a slice and the next, in `FLOW_UNITS` of `lattice`: x and y up, then down.

        The flow up is u with lower(p + u(p)) ≈ upper(p).
        """
        if lower not in self._cache:
            self._cache[lower] = self._register(lower)
            self._bytes += self._cache[lower].nbytes
        self._cache.move_to_end(lower)
        flows = self._cache[lower]
        while self._bytes > self._budget:
            self._bytes -= self._cache.popitem(last=False)[1].nbytes
        return flows

    def tidy(self) -> None:
        """Give back working memory that has piled up in many sizes."""
        self.runtime.release(_IDLE_BYTES)

    def precompute(self, around: SliceIndex) -> Iterator[tuple[int, int]]:
        """Register outward from a slice, as far as the budget holds. Yields done and total."""
        axis = around.axis
        pairs = range(self.volume.grid.count(axis) - 1)
        affordable = self._budget // (8 * math.prod(self.lattice(axis).shape))
        nearest = sorted(pairs, key=lambda n: abs(n + 0.5 - around.slice))[:affordable]
        missing = [n for n in nearest if SliceIndex(axis, n) not in self._cache]
        for done, n in enumerate(missing, len(nearest) - len(missing) + 1):
            self.flows(SliceIndex(axis, n))
            yield done, len(nearest)

    def _register(self, lower: SliceIndex) -> Flows:
        runtime, slices = self.runtime, lower.axis.slices(self.volume.voxels)
        shrink = Resampler(runtime, Lattice(slices[0].shape), self.lattice(lower.axis))
        pair = shrink.upload([slices[lower.slice + n, None] for n in (0, 1)])
        pair = rescale(runtime, pair, *self._intensity_scale, (-_OUTLIER, _OUTLIER))
        flows = runtime.download(self._register_pair(pair)) * np.float32(FLOW_UNITS)
        return np.array(np.rint(flows, out=flows), np.int16)

    @cached_property
    def _intensity_scale(self) -> tuple[float, float]:
        """The value to call 0 and the difference to call 1.

        The unit follows the contrast between neighbouring voxels where that is small beside the
        whole range, so that soft tissue counts in a CT which also holds air and bone.
        """
        voxels = self.volume.voxels
        stride = max(1, len(voxels) // _SAMPLED_SLICES)
        low, middle, high = quantiles(self.volume.sample(), 0.01, 0.5, 0.99)
        slices = voxels[stride // 2 :: stride, ::2].astype(np.float32)
        edges = np.abs(slices[..., 2:] - slices[..., :-2])
        edges = edges[edges > 0]
        if edges.size == 0:
            return middle, high - low or 1.0
        local = _EDGES_PER_RANGE * quantiles(edges, _EDGE_QUANTILE)[0]
        return middle, min(high - low or local, local)
