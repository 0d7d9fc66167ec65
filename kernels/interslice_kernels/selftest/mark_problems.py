"""The self-test's problems for open ends, crossing keys and clicks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice_kernels import extension, marks
from interslice_kernels.costs import STATE, UP, Sweep
from interslice_kernels.extension import CUE, TRACK, Cues
from interslice_kernels.marks import FACTOR, Route, Votes
from interslice_kernels.runtime import DeviceStack, Float32Array, Runtime

# The keyword arguments of some launchers, which their twins take too.
COMPRESSION: dict[str, Any] = {
    "centre": 0.2,
    "knee": 0.3,
    "bounds": (-0.5, 0.8),
    "limits": (-0.2, 1.1),
}
EXTENSION: dict[str, Any] = {"offset": 1.5, "limit": 3.0}
VOTING: dict[str, Any] = {"offset": 1.5, "nearest": 0.4}
WEIGHING: dict[str, Any] = {"size": 2.5, "limit": 0.9}
FACTORS = dict(zip(FACTOR.names, np.linspace(-0.8, 1.3, FACTOR.count).tolist(), strict=True))
STIFFNESS, KEY_DEPTH, BALL_STEP = 0.5, 0.7, 0.6


class MarkProblem:
    """The inputs of these kernels, made from eight volumes of `noise` from −1 to 1."""

    def __init__(self, noise: NDArray[Any]) -> None:
        self.noise, (_, depth, height, width) = noise, noise.shape
        self.states, self.back = (_make_states(noise[n : n + 3]) for n in (0, 4))
        self.pattern = noise[5, 0] * (np.arange(height) >= height // 4)[:, None]
        self.factors = np.resize(noise[6], (depth, CUE.count))
        self.key_distances = np.arange(depth) * 1.3
        self.click = 0.6 * (width - 1), 0.3 * (height - 1)
        self.bump = np.resize(noise[7], depth), (*self.click, 0.2), (0.3 * width + height, 0.8)
        # The first two keys share a row, and the third lies across x.
        row, column = height // 2, width // 3
        self.routes = [
            Route(False, row + 0.2, range(row, height)),
            Route(False, row + 0.2, range(row, -1, -1)),
            Route(True, column - 0.3, range(column, width)),
        ]

    def turn(self, route: Route) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the states of a sweep along a route, and the signed distance of its key."""
        turned = np.moveaxis(self.noise, 3 if route.is_across_x else 2, 1)[:, route.steps]
        return _make_states(turned), turned[3, 0]

    def solve(self, runtime: Runtime) -> Iterator[tuple[str, Float32Array]]:
        """Yield the name and the result of each problem."""
        (a, b, c, d), download = map(runtime.upload, self.noise[:4]), runtime.download
        yield "compress", download(extension.compress(runtime, a, **COMPRESSION))
        sweep, back = _upload_sweep(runtime, self.states), _upload_sweep(runtime, self.back)
        compared = extension.compare_costs(runtime, sweep, a)
        yield "compare_costs", np.array([download(stack) for stack in compared])
        track = extension.track_key(runtime, b, self.pattern, STIFFNESS)
        yield "track_key", runtime.read(track, TRACK.count * b.depth)
        cues = Cues(sweep.states, back.states, b, c, d, track, KEY_DEPTH, BALL_STEP)
        yield "measure_outlines", extension.measure_outlines(runtime, d, c, a, cues)
        scores = extension.score_extension(runtime, cues, self.factors, **EXTENSION)
        yield "score_extension", download(scores)
        yield from self._solve_votes(runtime, a, b)
        yield "measure_click", marks.measure_click(runtime, a, b, *self.click, -1)
        marks.add_bump(runtime, a, b, *self.bump)
        yield "add_bump", download(a)

    def _solve_votes(
        self, runtime: Runtime, scores: DeviceStack, appearance: DeviceStack
    ) -> Iterator[tuple[str, Float32Array]]:
        votes = Votes(runtime, scores, **VOTING)
        for route in self.routes:
            states, key = self.turn(route)
            votes.add(_upload_sweep(runtime, states), runtime.upload(key[None]), route)
        yield "add_votes", runtime.download(votes.sums)
        weighed = votes.weigh(appearance, FACTORS, self.key_distances, **WEIGHING)
        yield "weigh_votes", runtime.download(weighed)


def _make_states(noise: NDArray[Any]) -> NDArray[Any]:
    planes = STATE.arrange(
        inside_cost=5 * noise[0] ** 2, outside_cost=5 * noise[1] ** 2, distance=noise[2]
    )
    return np.stack(planes, axis=1)


def _upload_sweep(runtime: Runtime, states: NDArray[Any]) -> Sweep:
    sweep = Sweep(runtime, UP, len(states), states.shape[2:])
    sweep.states = runtime.upload(list(states))
    return sweep
