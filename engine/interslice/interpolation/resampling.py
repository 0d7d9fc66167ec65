"""Moves images between pixel lattices of different sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice_kernels.resampling import Sampling, resample
from interslice_kernels.runtime import DeviceStack, Runtime

_PIXELS_AT_ONCE = 2**19  # More would leave the cache.


@dataclass(frozen=True)
class Lattice:
    """Pixels laid over a slice. Each pair is (y, x); `corner` and `step` are in slice pixels.

    The slice's own lattice has its corner at (0, 0) and a step of 1.
    """

    shape: tuple[int, ...]
    corner: tuple[float, float] = (0, 0)
    step: tuple[float, float] = (1, 1)

    def to_slice(self, points: Float64Array) -> Float64Array:
        """Turn (x, y) points on this lattice into points on the slice."""
        on_slice: Float64Array = (points + 0.5) * self.step[::-1] + self.corner[::-1] - 0.5
        return on_slice

    def from_slice(self, points: Float64Array) -> Float64Array:
        on_lattice: Float64Array = (points + 0.5 - self.corner[::-1]) / self.step[::-1] - 0.5
        return on_lattice


def batch_size(runtime: Runtime, shape: Sequence[int]) -> int:
    """How many images of a slice's own resolution to have on the device at once."""
    return max(min(runtime.room(*shape), _PIXELS_AT_ONCE // math.prod(shape)), 1)


class Resampler:
    """Averages over areas when shrinking, and interpolates linearly when enlarging."""

    def __init__(self, runtime: Runtime, source: Lattice, target: Lattice) -> None:
        self._runtime, self._shape = runtime, target.shape
        y, x = (_boxes(source, target, dimension) for dimension in (0, 1))
        self._boxes = y, x
        rows, columns = map(_covered, self._boxes, target.shape, source.shape)
        self._crop = ..., rows, columns
        self._cropped = (
            y._replace(start=y.start - rows.start),
            x._replace(start=x.start - columns.start),
        )

    def __call__(self, planes: DeviceStack, part: range | None = None) -> DeviceStack:
        out = self._runtime.planes(len(part) if part else planes.depth, *self._shape)
        return resample(self._runtime, out, planes, self._boxes, part=part)

    def upload(
        self, stacks: Sequence[NDArray[Any]], gains: tuple[float, float] = (1, 1)
    ) -> DeviceStack:
        """From equally deep stacks of images. Only what the target covers goes to the device."""
        runtime, parts = self._runtime, [each[self._crop] for each in stacks]
        depth, *shape = parts[0].shape
        out, step = runtime.planes(depth * len(parts), *self._shape), batch_size(runtime, shape)
        step = max(step // depth, 1)
        for first in range(0, len(parts), step):
            planes = runtime.upload(parts[first : first + step])
            resample(runtime, out, planes, self._cropped, gains, at=depth * first)
        return out


def _boxes(source: Lattice, target: Lattice, dimension: int) -> Sampling:
    unit = source.step[dimension]
    step, start = target.step[dimension] / unit, target.corner[dimension] - source.corner[dimension]
    span = max(step, 1)
    return Sampling(start / unit + (step - span) / 2, step, span)


def _covered(boxes: Sampling, count: int, source_count: int) -> slice:
    end = boxes.start + (count - 1) * boxes.step + boxes.span
    return slice(min(max(math.floor(boxes.start), 0), source_count - 1), max(math.ceil(end), 1))
