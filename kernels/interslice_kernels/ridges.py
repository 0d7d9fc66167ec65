"""Launchers for ridges.cl."""

from typing import NamedTuple

from interslice_kernels.runtime import DeviceStack, Runtime

SHARPNESS, ROUNDNESS = 0.05, 0.35


class Wall(NamedTuple):
    """A ridge ends at the highest of three levels; see ridges.cl."""

    least: float
    share: float
    run: float


def ridge_cores(
    runtime: Runtime,
    volume: DeviceStack,
    smooth: DeviceStack,
    least: DeviceStack,
    sure: DeviceStack,
) -> DeviceStack:
    out = runtime.like(volume)
    runtime.launch("ridge_cores", out, volume, smooth, least, sure, SHARPNESS, ROUNDNESS, out.depth)
    return out


def wall_margin(
    runtime: Runtime, volume: DeviceStack, peaks: DeviceStack, wall: Wall
) -> DeviceStack:
    out = runtime.like(volume)
    runtime.launch("wall_margin", out, volume, peaks, *wall, out.depth)
    return out
