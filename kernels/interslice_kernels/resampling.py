"""Launchers for resampling.cl."""

from typing import NamedTuple

from interslice_kernels.runtime import DeviceStack, Runtime


class Sampling(NamedTuple):
    """Along one axis, pixel n is the mean from start + n * step over `span` source pixels."""

    start: float
    step: float
    span: float


def resample(
    runtime: Runtime,
    out: DeviceStack,
    planes: DeviceStack,
    boxes: tuple[Sampling, Sampling],
    gains: tuple[float, float] = (1, 1),
    part: range | None = None,
    at: int = 0,
) -> DeviceStack:
    """Put a `part` of the planes into `out`, from plane `at` on. `boxes` are along y and x.

    Planes are multiplied by the two `gains` in turn.
    """
    part = range(planes.depth) if part is None else part
    down = planes.height, *boxes[0], *gains
    across, depth = (planes.width, *boxes[1]), len(part)
    # Going across a row needs gathers, so that is done where there are fewer rows.
    if boxes[0].step > 1:
        between = runtime.planes(depth, out.height, planes.width)
        runtime.launch("resample_down", between, planes, 0, part.start, *down)
        runtime.launch("resample_across", out, between, at, 0, *across, depth=depth)
    else:
        between = runtime.planes(depth, planes.height, out.width)
        runtime.launch("resample_across", between, planes, 0, part.start, *across)
        runtime.launch("resample_down", out, between, at, 0, *down, depth=depth)
    return out


def resample_volume(
    runtime: Runtime,
    out: DeviceStack,
    volume: DeviceStack,
    boxes: tuple[Sampling, Sampling, Sampling],
) -> DeviceStack:
    """`boxes` are along z, y and x. The planes are resampled while they are fewest."""
    across = volume.depth, *boxes[0]
    if boxes[0].step > 1:
        fewer = runtime.planes(out.depth, volume.height, volume.width)
        runtime.launch("resample_planes", fewer, volume, *across)
        return resample(runtime, out, fewer, boxes[1:])
    fewer = runtime.planes(volume.depth, out.height, out.width)
    runtime.launch("resample_planes", out, resample(runtime, fewer, volume, boxes[1:]), *across)
    return out
