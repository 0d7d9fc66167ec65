"""Launchers for the kernels that find the cores and the walls of bright ridges."""

from dataclasses import dataclass
from typing import NamedTuple

from interslice_kernels.parameters import Origin, parameter
from interslice_kernels.runtime import DeviceStack, Runtime


@dataclass(frozen=True)
class RidgeParameters:
    """How a point must be curved to count as the core of a tube or a blob."""

    sharpness: float = parameter(
        0.05,
        "The minimum of the second steepest curvature.",
        unit="fraction of the value per voxel²",
        origin=Origin.FITTED,
        off=0,
    )
    roundness: float = parameter(
        0.35,
        "The minimum of the second steepest curvature, which tells a tube from a sheet.",
        unit="fraction of the steepest curvature",
        origin=Origin.FITTED,
        off=0,
    )


DEFAULT_RIDGE = RidgeParameters()


class Wall(NamedTuple):
    """The rule for where a ridge ends, which is at the highest of three levels.

    They are the fixed `min_level`, a `peak_fraction` of the peak nearby, and what the slope loses
    in `slope_distance` voxels.
    """

    min_level: float
    peak_fraction: float
    slope_distance: float


def find_ridge_cores(
    runtime: Runtime,
    volume: DeviceStack,
    smooth: DeviceStack,
    weak: DeviceStack,
    strong: DeviceStack,
    parameters: RidgeParameters = DEFAULT_RIDGE,
) -> DeviceStack:
    """Return 1 at the cores of ridges, and 0 elsewhere.

    A voxel is a core if `volume` exceeds `strong`, or if it exceeds `weak` and `smooth` is curved
    there like a tube or a blob.
    """
    out, shape = runtime.like(volume), (parameters.sharpness, parameters.roundness)
    runtime.launch("ridge_cores", out, volume, smooth, weak, strong, *shape, out.depth)
    return out


def compute_wall_margin(
    runtime: Runtime, volume: DeviceStack, peaks: DeviceStack, wall: Wall
) -> DeviceStack:
    """Return each value divided by what it would be at the wall, which exceeds 1 inside."""
    out = runtime.like(volume)
    runtime.launch("wall_margin", out, volume, peaks, *wall, out.depth)
    return out
