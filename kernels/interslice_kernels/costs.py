"""Markov cost fields, carried from slice to slice."""

import math
from dataclasses import dataclass

import numpy as np

from interslice_kernels.filters import warp
from interslice_kernels.runtime import MAX_RADIUS, Floats, Planes, Runtime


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

    def in_cost_units(self, intensity: Floats) -> Floats:
        return intensity * np.float32(math.sqrt(0.5) / self.k_g)


def cost_step(
    runtime: Runtime, out: Planes, previous: Planes, intensity: Planes, transition: Transition
) -> None:
    """Launch the kernel of costs.cl, which describes the planes."""
    radius, weight = transition.radius, transition.distance_weight
    runtime.launch("cost_step", out, previous, intensity, radius, weight, count=intensity.count)


class CostSweeps:
    """Advances pairs of cost fields through a stack, each carrying one more image along its flow.

    The first axis of every array counts the sweeps, which are independent and move in step.
    """

    def __init__(
        self,
        runtime: Runtime,
        transition: Transition,
        costs: Floats,
        intensity: Floats,
        carried: Floats,
    ) -> None:
        self._runtime, self._transition = runtime, transition
        count, height, width = intensity.shape
        state = np.concatenate([costs, transition.in_cost_units(intensity)[:, None]], axis=1)
        self._state = runtime.upload(state.reshape(-1, height, width))
        self._warped = runtime.planes(3 * count, height, width)
        self._carried = runtime.upload(carried)
        self._spare = runtime.planes(count, height, width)

    def advance(self, intensity: Floats, flows: Floats) -> tuple[Floats, Floats]:
        """Step to the next slices, whose `flows` point back into the present ones.

        Returns the cost fields and the carried images there.
        """
        runtime, transition = self._runtime, self._transition
        count, height, width = intensity.shape
        flow_planes = runtime.upload(flows.reshape(-1, height, width))
        current = runtime.upload(transition.in_cost_units(intensity))
        warp(runtime, self._warped, self._state, flow_planes)
        cost_step(runtime, self._state, self._warped, current, transition)
        warp(runtime, self._spare, self._carried, flow_planes)
        self._carried, self._spare = self._spare, self._carried
        state = runtime.download(self._state).reshape(count, 3, height, width)
        return state[:, :2], runtime.download(self._carried)
