"""Launchers for the Markov cost fields, which are streamed from slice to slice."""

import math
from dataclasses import dataclass

from interslice_kernels.definitions import Layout
from interslice_kernels.runtime import MAX_RADIUS, DeviceStack, Float32Array, Runtime

UP, DOWN = 0, 1
STATE, WARPED = Layout("state"), Layout("warped")
FLOW_PLANES = 4
"""The flows of a pair of slices are x and y of the flow up, and then x and y of the flow down."""

_PHASES_PER_STEP = 2  # Warping, and minimising.


@dataclass(frozen=True)
class Transition:
    """The cost of a path's step from one slice to the next.

    A step that strays d pixels from the registration and changes intensity by g costs
    |d|²/2k_d² + g²/2k_g². It may stray up to `radius` pixels along each axis.
    """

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
        """The factor for intensities that makes the weight of their squared change 1."""
        return math.sqrt(0.5) / self.k_g


class Sweep:
    """One key's cost fields on `depth` consecutive slices.

    Each slice has the planes of `STATE`: the costs from the key's inside and from its outside, and
    the key's signed distance as the flows carry it. A sweep starts on its first slice if its
    `direction` is `UP`, and on its last if that is `DOWN`.
    """

    def __init__(
        self, runtime: Runtime, direction: int, depth: int, shape: tuple[int, ...]
    ) -> None:
        self._runtime, self.direction, self.depth = runtime, direction, depth
        self._first = 0 if direction == UP else depth - 1
        self.states = runtime.planes(STATE.count * depth, *shape)

    def start(self, distances: DeviceStack, key: int) -> "Sweep":
        """Start from the key whose signed distance is plane `key` of `distances`."""
        self._runtime.launch("start_sweep", self.states, self._first, distances, key, depth=1)
        return self

    def carry(self, planes: DeviceStack, at: int) -> None:
        """Have the flows carry plane `at` of `planes`, in the place of the key's distance."""
        plane = STATE.count * self._first + STATE.index("distance")
        self._runtime.copy(self.states, plane, planes, range(at, at + 1))

    def resume(self, other: "Sweep", at: int) -> "Sweep":
        """Start from what another sweep has found on its slice `at`."""
        part = range(STATE.count * at, STATE.count * (at + 1))
        self._runtime.copy(self.states, STATE.count * self._first, other.states, part)
        return self

    def download(self) -> Float32Array:
        """Return the states as an array of [slice, plane of `STATE`, y, x]."""
        states = self._runtime.download(self.states)
        return states.reshape(-1, STATE.count, *states.shape[1:])


def advance(
    runtime: Runtime,
    sweeps: list[Sweep],
    images: DeviceStack,
    flows: DeviceStack,
    transition: Transition,
) -> None:
    """Stream one sweep, or one up and then one down, through all the `images`.

    For a single sweep up, each pair of slices may have just the two planes of its flow up.
    """
    first, last = sweeps[0], sweeps[-1]
    scratch = runtime.planes(2 * WARPED.count, images.height, images.width)
    flow_planes = flows.depth // max(images.depth - 1, 1)
    arguments = last.states, scratch, images, flows, flow_planes, images.depth, first.direction
    weights = transition.gain, transition.radius, transition.distance_weight
    taps = images.height * images.width * (2 * transition.radius + 1) ** 2
    alone = runtime.is_for_one_core(len(sweeps), taps)
    phases = _PHASES_PER_STEP * (images.depth - 1)
    runtime.launch_phases("sweep", first.states, len(sweeps), phases, alone, *arguments, *weights)
