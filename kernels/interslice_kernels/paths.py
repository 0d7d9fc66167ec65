"""Launchers for the most probable paths from one slice to the next."""

import math

import numpy as np

from interslice_kernels.costs import Transition
from interslice_kernels.definitions import Layout
from interslice_kernels.filters import Blur, subtract
from interslice_kernels.runtime import Float32Array, Runtime

_PAIR, _ARRIVAL = Layout("pair"), Layout("arrival")


class PathStep:
    """The steps of all paths from a slice whose `cost` field is known to the next slice.

    `images` are those two slices. `flows` are the flow from the second back into the first, and
    then the one from the first into the second, each as x and y.

    The normaliser K makes the probabilities of a pixel's steps add up to 1, and is `min_normaliser`
    more than their sum. ln K is blurred by `normaliser_sigma` pixels, and left out if that is
    infinite. With `subgrid`, a path may start between pixels.
    """

    def __init__(
        self,
        runtime: Runtime,
        transition: Transition,
        cost: Float32Array,
        images: Float32Array,
        flows: Float32Array,
        *,
        min_normaliser: float,
        normaliser_sigma: float = 0,
        subgrid: bool = True,
    ) -> None:
        self._runtime, self._subgrid = runtime, int(subgrid)
        self._search = transition.radius, transition.distance_weight
        before, now = images[:, None] * np.float32(transition.gain)
        back_x, back_y, forth_x, forth_y = flows.reshape(-1, 1, *cost.shape)
        planes = _PAIR.arrange(
            before=before, now=now, back_x=back_x, back_y=back_y, forth_x=forth_x, forth_y=forth_y
        )
        self._pair, self._departure = runtime.upload(planes), runtime.upload(cost[None])
        if normaliser_sigma < math.inf:
            log_k = runtime.like(self._departure)
            runtime.launch("path_normaliser", log_k, self._pair, *self._search, min_normaliser)
            if normaliser_sigma:
                log_k = Blur(runtime, normaliser_sigma)(log_k)
            subtract(runtime, self._departure, self._departure, log_k, -1)

    def arrive(self, points: Float32Array) -> tuple[Float32Array, Float32Array]:
        """Return the cost of the best path to each point, and its origin on the first slice.

        The points and their origins have the shape (2, rows, columns), with x first.
        """
        runtime, pair = self._runtime, self._pair
        out = runtime.planes(_ARRIVAL.count, *points.shape[1:])
        inputs = runtime.upload(points), self._departure, pair, pair.width, pair.height
        runtime.launch("path_arrival", out, *inputs, *self._search, self._subgrid, depth=1)
        found = runtime.download(out)
        return found[_ARRIVAL.index("cost")], found[[_ARRIVAL.index("x"), _ARRIVAL.index("y")]]
