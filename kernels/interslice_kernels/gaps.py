"""Launchers for the filters of volumes with gaps, in which an unknown value is NaN."""

from interslice_kernels.definitions import read_define
from interslice_kernels.runtime import DeviceStack, Runtime

MEDIAN_RADIUS = read_define("MEDIAN_RADIUS")
"""How far along each axis `take_medians` looks."""


def take_medians(runtime: Runtime, volume: DeviceStack) -> DeviceStack:
    """Take medians of the known values along each axis in turn, which leaves edges in place."""
    for step in (1, 0, 0), (0, 1, 0), (0, 0, 1):
        out = runtime.like(volume)
        runtime.launch("median_along", out, volume, *step, volume.depth)
        volume = out
    return volume


def fill_gaps(runtime: Runtime, volume: DeviceStack, fallback: DeviceStack) -> None:
    """Replace the unknown values of a volume with those of `fallback`."""
    runtime.launch("fill_gaps", volume, fallback)
