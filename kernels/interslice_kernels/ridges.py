"""Launchers for ridges.cl."""

from typing import NamedTuple

from interslice_kernels.runtime import Planes, Runtime

SHARPNESS, ROUNDNESS = 0.05, 0.35


class Wall(NamedTuple):
    """A ridge ends at the highest of three levels; see ridges.cl."""

    least: float
    share: float
    run: float


def ridge_cores(
    runtime: Runtime, volume: Planes, smooth: Planes, least: Planes, sure: Planes
) -> Planes:
    out = runtime.like(volume)
    runtime.launch("ridge_cores", out, volume, smooth, least, sure, SHARPNESS, ROUNDNESS, out.depth)
    return out


def wall_margin(runtime: Runtime, volume: Planes, peaks: Planes, wall: Wall) -> Planes:
    out = runtime.like(volume)
    runtime.launch("wall_margin", out, volume, peaks, *wall, out.depth)
    return out
