"""Launchers for the kernels that correct scores by crossing keys and by clicks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.costs import Sweep
from interslice_kernels.definitions import Layout
from interslice_kernels.runtime import DeviceStack, Float32Array, Runtime

FACTOR, PROBE, VOTE = Layout("factor"), Layout("probe"), Layout("vote")


class Route(NamedTuple):
    """The rows of a stack that a crossing key's sweep has passed, or columns if `is_across_x`.

    The key lies at `position`, which need not be whole. `steps` starts at the row nearest to it.
    """

    is_across_x: bool
    position: float
    steps: range


class Votes:
    """What the keys that cross a stack like `scores` say about each of its voxels.

    A key's weight at a distance d is 1 / (d + `nearest`)². `offset` is added to its costs before
    their ratio is taken.
    """

    def __init__(
        self, runtime: Runtime, scores: DeviceStack, *, offset: float, nearest: float
    ) -> None:
        self._runtime, self._scores, self._offset, self._nearest = runtime, scores, offset, nearest
        self.sums = runtime.zeros(VOTE.count * scores.depth, scores.height, scores.width)

    def add(self, sweep: Sweep, key: DeviceStack, route: Route) -> None:
        """Add a sweep from the signed distance `key`, which has carried the error of the scores.

        The key's own row is counted with the sweep toward higher rows.
        """
        steps, depth = route.steps, self._scores.depth
        place = int(route.is_across_x), steps.start, steps.step, int(steps.step < 0), len(steps)
        numbers = *place, route.position, self._offset, self._nearest
        self._runtime.launch(
            "add_votes", self.sums, sweep.states, key, depth, *numbers, depth=depth
        )

    def weigh(
        self,
        appearance: DeviceStack,
        factors: dict[str, float],
        key_distances: NDArray[Any],
        *,
        size: float,
        limit: float,
    ) -> DeviceStack:
        """Return the scores, clipped to ±`limit`, and combined with the votes by the `FACTOR`s.

        `key_distances` is each slice's distance from the nearest parallel key. A distance is far if
        it is much more than `size`.
        """
        runtime, scores = self._runtime, self._scores
        table = np.concatenate([FACTOR.arrange(**factors), key_distances], dtype=np.float32)
        inputs = scores, self.sums, appearance, runtime.constants(table), scores.depth
        out = runtime.like(scores)
        runtime.launch("weigh_votes", out, *inputs, size, self._nearest, limit)
        return out


def measure_click(
    runtime: Runtime, scores: DeviceStack, images: DeviceStack, x: float, y: float, side: int
) -> Float32Array:
    """Return a row of `PROBE` for each slice. `side` is −1 inside and 1 outside."""
    out = runtime.buffer(4 * PROBE.count * scores.depth)
    runtime.launch_per_plane("measure_click", scores, scores.depth, out, scores, images, x, y, side)
    return runtime.read(out, PROBE.count * scores.depth).reshape(-1, PROBE.count)


def add_bump(
    runtime: Runtime,
    scores: DeviceStack,
    images: DeviceStack,
    heights: NDArray[Any],
    centre: tuple[float, float, float],
    sigmas: tuple[float, float],
) -> None:
    """Add a Gaussian bump to the scores, in place, with one of the `heights` on each slice.

    Its `centre` is (x, y, intensity), and its `sigmas` are those of the place and the intensity.
    """
    table = runtime.constants(np.array(heights, np.float32))
    runtime.launch("add_bump", scores, images, table, *centre, *sigmas)
