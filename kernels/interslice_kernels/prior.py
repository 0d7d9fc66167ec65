"""The oriented prior, and smoothing along it."""

from dataclasses import dataclass

import numpy as np

from interslice_kernels.runtime import DeviceStack, Float32Array, Runtime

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
    def table(self) -> Float32Array:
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
    runtime: Runtime,
    volume: DeviceStack,
    frames: DeviceStack,
    prior: Prior,
    own: float,
    passes: int,
) -> DeviceStack:
    """Average along the structure `passes` times. A voxel itself weighs `own`."""
    table = runtime.constants(prior.table)
    turns = [runtime.like(volume) for _ in range(min(passes, 2))]
    for n in range(passes):
        out = turns[n % 2]
        runtime.launch("smooth_along", out, volume, frames, table, own, volume.depth)
        volume = out
    return volume
