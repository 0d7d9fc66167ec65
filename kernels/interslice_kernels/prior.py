"""Launchers for prior.cl."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.runtime import Floats, Planes, Runtime

# Half of a voxel's neighbours, as (x, y, z).
_OFFSETS = np.array(list(np.ndindex(3, 3, 3)))[:13, ::-1] - 1


@dataclass(frozen=True)
class Prior:
    """A neighbour's weight falls with distance by `sigma_g`, and with angle by `sigma_h`."""

    sigma_g: float = 1
    sigma_h: float = 0.2
    beta1: float = 3
    beta2: float = 2

    @property
    def table(self) -> Floats:
        lengths = np.linalg.norm(_OFFSETS, axis=1, keepdims=True)
        closeness = np.exp(-0.5 * (lengths / self.sigma_g) ** 2)
        falloff = np.full_like(lengths, -0.5 / self.sigma_h**2)
        columns = _OFFSETS / lengths, self.beta1 * closeness, self.beta2 * closeness, falloff
        return np.hstack(columns, dtype=np.float32)

    @property
    def total(self) -> float:
        """What all 26 neighbours weigh, on average over frames."""
        table = self.table.astype(float)
        # The cosine between an offset and a random direction is uniform.
        discrepancies = (np.arange(200) + 0.5) / 200
        return float(2 * table[:, 3:5].sum() * np.exp(table[0, 5] * discrepancies**2).mean())


def smooth_along(
    runtime: Runtime, volume: Planes, frames: Planes, prior: Prior, own: float, passes: int
) -> Planes:
    """Average along the structure `passes` times. A voxel itself weighs `own`."""
    table = runtime.constants(prior.table)
    turns = [runtime.like(volume) for _ in range(min(passes, 2))]
    for n in range(passes):
        out = turns[n % 2]
        runtime.launch("smooth_along", out, volume, frames, table, float(own), volume.depth)
        volume = out
    return volume


class Icm:
    """Iterated conditional modes over the candidates at the flat `indices` of a volume.

    A candidate joins the object once the weights of its neighbours there reach its cost.
    `frames` has a row of two packed directions for each.
    """

    def __init__(
        self,
        runtime: Runtime,
        shape: tuple[int, ...],
        indices: NDArray[np.intp],
        frames: Floats,
        prior: Prior,
    ) -> None:
        self._runtime, self._count = runtime, len(indices)
        depth, height, width = shape
        self._steps = width + 2, (width + 2) * (height + 2)
        self._size = (depth + 2) * self._steps[1]
        rows = indices // width
        places = indices + 2 * rows + 2 * self._steps[0] * (rows // height) + sum(self._steps) + 1
        self._places = runtime.constants(places.astype(np.int32))
        self._frames = runtime.constants(np.ascontiguousarray(frames))
        self._table = runtime.constants(prior.table)
        self._object, self._woken = (runtime.buffer(self._size) for _ in range(2))
        self._joins = runtime.buffer(self._count)

    def start(self, costs: Floats, strength: float) -> None:
        """Empty the object. The weights are multiplied by `strength`."""
        self._costs = self._runtime.constants(costs)
        self._runtime.fill(self._object, 0, self._size)
        self.strengthen(strength)

    def strengthen(self, strength: float) -> None:
        """Go on from the present object under a stronger prior."""
        self._strength = float(strength)
        self._runtime.fill(self._woken, 1, self._size)

    def sweep(self) -> NDArray[np.intp]:
        """The numbers of the candidates that join in one more sweep."""
        runtime, state = self._runtime, (self._joins, self._woken, self._object, self._places)
        weighing = self._costs, self._frames, self._table, self._strength
        runtime.launch_over(self._count, "icm_decide", *state, *weighing, *self._steps)
        runtime.launch_over(self._count, "icm_commit", *state, *self._steps)
        return np.flatnonzero(runtime.read(self._joins, self._count, bool))
