"""Markov cost fields, carried from slice to slice."""

import math
from dataclasses import dataclass

from interslice_kernels.runtime import MAX_RADIUS, DeviceStack, Float32Array, Runtime

UP, DOWN = 0, 1
_CHANNELS = 3


@dataclass(frozen=True)
class Transition:
    """A step of d pixels that changes intensity by g costs |d|²/2k_d² + g²/2k_g²."""

    k_d: float
    k_g: float
    radius: int

    def __post_init__(self) -> None:
        if not 0 <= self.radius <= MAX_RADIUS:
            raise ValueError(f"the search radius must be from 0 to {MAX_RADIUS}")

    @property
    def distance_weight(self) -> float:
        return 0.5 / self.k_d**2

    @property
    def gain(self) -> float:
        """What intensities are multiplied by, to make their weight 1."""
        return math.sqrt(0.5) / self.k_g


class Sweep:
    """The costs from a key's inside and outside, and its distance as carried, on `depth` slices.

    It starts on the first slice if it goes `UP`, and on the last if `DOWN`.
    """

    def __init__(self, runtime: Runtime, way: int, depth: int, shape: tuple[int, ...]) -> None:
        self._runtime, self.way, self._depth = runtime, way, depth
        self.states = runtime.planes(_CHANNELS * depth, *shape)

    def start(self, distances: DeviceStack, key: int) -> "Sweep":
        first = self.way * (self._depth - 1)
        self._runtime.launch("start_sweep", self.states, first, distances, key, depth=1)
        return self

    def resume(self, other: "Sweep", at: int) -> "Sweep":
        """Start from what another found on its slice `at`."""
        first, part = self.way * (self._depth - 1), range(_CHANNELS * at, _CHANNELS * (at + 1))
        self._runtime.copy(self.states, _CHANNELS * first, other.states, part)
        return self

    def download(self) -> Float32Array:
        """As [slice, channel, y, x]."""
        states = self._runtime.download(self.states)
        return states.reshape(-1, _CHANNELS, *states.shape[1:])


def advance(
    runtime: Runtime,
    sweeps: list[Sweep],
    images: DeviceStack,
    flows: DeviceStack,
    transition: Transition,
) -> None:
    """Take one sweep, or one up and one down, through `images`. costs.cl describes the flows."""
    (depth, height, width), first, last = images[1:], sweeps[0], sweeps[-1]
    given = last.states, runtime.planes(2 * _CHANNELS, height, width), images, flows
    weights = transition.gain, transition.radius, transition.distance_weight
    alone = runtime.is_for_one_core(len(sweeps), height * width * (2 * transition.radius + 1) ** 2)
    runtime.launch_phases(
        "sweep",
        first.states,
        len(sweeps),
        2 * (depth - 1),
        alone,
        *given,
        depth,
        first.way,
        *weights,
    )
