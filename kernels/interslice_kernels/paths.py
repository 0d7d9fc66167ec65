"""Launchers for paths.cl."""

import math

import numpy as np

from interslice_kernels.costs import Transition
from interslice_kernels.filters import Blur
from interslice_kernels.runtime import Float32Array, Runtime


class PathStep:
    """The steps from a slice whose `cost` is known to the next one.

    `images` are those two slices. `flows` are the one from the second back into the first, and
    the one from the first into the second. `spread` blurs ln K by that many pixels; infinity
    leaves it out.
    """

    def __init__(
        self,
        runtime: Runtime,
        transition: Transition,
        cost: Float32Array,
        images: Float32Array,
        flows: Float32Array,
        spread: float = 0,
        subgrid: bool = True,
    ) -> None:
        self._runtime, self._subgrid = runtime, int(subgrid)
        self._search = transition.radius, transition.distance_weight
        planes = [images * np.float32(transition.gain), flows.reshape(4, *cost.shape)]
        self._pair = runtime.upload(planes)
        self._departure = runtime.upload(cost[None])
        if spread < math.inf:
            normaliser = runtime.like(self._departure)
            runtime.launch("path_normaliser", normaliser, self._pair, *self._search)
            if spread:
                normaliser = Blur(runtime, spread)(normaliser)
            runtime.launch("subtract", self._departure, self._departure, normaliser, -1.0)

    def arrive(self, points: Float32Array) -> tuple[Float32Array, Float32Array]:
        """The cost of the best path to each point, and where it was on the first slice.

        `points` and the places returned have the shape (2, rows, columns), x first.
        """
        runtime, pair = self._runtime, self._pair
        out = runtime.planes(3, *points.shape[1:])
        inputs = runtime.upload(points), self._departure, pair, pair.width, pair.height
        runtime.launch("path_arrival", out, *inputs, *self._search, self._subgrid, depth=1)
        found = runtime.download(out)
        return found[0], found[1:]
