"""The oriented prior of the vessel search, and the launcher that smooths along it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interslice_kernels.definitions import Layout, read_define
from interslice_kernels.parameters import Origin, parameter
from interslice_kernels.runtime import DeviceStack, Float32Array, Runtime

_PRIOR = Layout("prior")
# Half of a voxel's neighbours, as (x, y, z). The others are their opposites.
_OFFSETS = np.array(list(np.ndindex(3, 3, 3)))[: read_define("OFFSETS"), ::-1] - 1
_ANGLE_SAMPLES = 200


@dataclass(frozen=True)
class Prior:
    """What a neighbour weighs, by its distance and by how well it lies along the local frame."""

    sigma_g: float = parameter(
        1, "How fast the weight falls with distance.", unit="voxels", origin=Origin.PUBLISHED
    )
    sigma_h: float = parameter(
        0.2, "How fast the weight falls with angle.", unit="1 − cosine", origin=Origin.PUBLISHED
    )
    beta1: float = parameter(
        3, "The weight along a vessel.", unit="nats", origin=Origin.PUBLISHED, off=0
    )
    beta2: float = parameter(
        2, "The weight around a vessel.", unit="nats", origin=Origin.PUBLISHED, off=0
    )

    @property
    def table(self) -> Float32Array:
        """The prior as the kernels read it, with a row for each pair of opposite neighbours."""
        lengths = np.linalg.norm(_OFFSETS, axis=1)
        closeness = np.exp(-0.5 * (lengths / self.sigma_g) ** 2)
        x, y, z = _OFFSETS.T / lengths
        columns = _PRIOR.arrange(
            x=x,
            y=y,
            z=z,
            first_weight=self.beta1 * closeness,
            second_weight=self.beta2 * closeness,
            falloff=np.full_like(lengths, -0.5 / self.sigma_h**2),
        )
        return np.stack(columns, axis=1, dtype=np.float32)

    @property
    def total(self) -> float:
        """What all 26 neighbours weigh together, on average over all frames."""
        columns = _PRIOR.columns(self.table.astype(float))
        weights = columns["first_weight"] + columns["second_weight"]
        # The cosine between an offset and a random direction is uniform.
        discrepancies = (np.arange(_ANGLE_SAMPLES) + 0.5) / _ANGLE_SAMPLES
        return float(2 * weights.sum() * np.exp(columns["falloff"][0] * discrepancies**2).mean())


def smooth_along(
    runtime: Runtime,
    volume: DeviceStack,
    axes: DeviceStack,
    cell: Sequence[int],
    prior: Prior,
    passes: int,
) -> DeviceStack:
    """Average each voxel with its neighbours, by the prior's `beta1` and `sigma_g`, repeatedly.

    `axes` has a packed direction for each `cell` of one or two voxels along z, y and x.
    """
    table, shifts = runtime.constants(prior.table), [voxels - 1 for voxels in cell]
    for _ in range(passes):
        out = runtime.like(volume)
        runtime.launch("smooth_along", out, volume, axes, table, *shifts, volume.depth)
        volume = out
    return volume
