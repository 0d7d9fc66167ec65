"""Volumes at a lower resolution. A block that is not known is NaN."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float32Array
from interslice.chunks import chunk_slices
from interslice.image.box import Box
from interslice_kernels.resampling import Sampling, resample_volume
from interslice_kernels.runtime import DeviceStack, Runtime

_LEAST_INSIDE = 1 / 64
_VOXELS_AT_ONCE = 2**19


def layers(shape: Sequence[int]) -> Iterator[slice]:
    """Even numbers of slices, few enough that working on them takes little memory."""
    step = 2 * math.ceil(_VOXELS_AT_ONCE / 2 / math.prod(shape[1:]))
    return chunk_slices(shape[0], step)


def halved(shape: Sequence[int], values_in: Callable[[slice], NDArray[Any]]) -> Float32Array:
    """The means of blocks of 2 x 2 x 2. An odd voxel at an end is a block of its own."""
    means = np.empty([(count + 1) // 2 for count in shape], np.float32)
    for layer in layers(shape):
        volume = values_in(layer)
        for axis in range(3):
            along = volume.swapaxes(0, axis)
            sums = along[::2].astype(np.float32, order="K")
            sums[: len(along) // 2] += along[1::2]
            sums[len(along) // 2 :] *= 2
            volume = sums.swapaxes(0, axis)
        means[layer.start // 2 : (layer.stop + 1) // 2] = volume / 8
    return means


def halved_whole(volume: NDArray[Any]) -> Float32Array:
    return halved(volume.shape, volume.__getitem__)


def means_inside(sums: Float32Array, shares: Float32Array) -> Float32Array:
    """From block means that count voxels outside as 0, and the share of each block inside."""
    means = sums / np.maximum(shares, _LEAST_INSIDE)
    return np.where(shares >= _LEAST_INSIDE, means, np.float32("nan"))


def median_filtered(
    blocks: Float32Array, radii: tuple[int, ...], keeps_slopes: bool
) -> Float32Array:
    """Medians of the known blocks along each axis in turn, which keep edges where they are.

    To keep a slope up to the border, the outermost blocks count for those beyond it.
    """
    for axis, radius in enumerate(radii):
        along = np.moveaxis(blocks, axis, 0)
        at = np.arange(-radius, len(along) + radius)
        padded = np.where(np.isnan(along), np.float32("inf"), along).take(at, 0, mode="clip")
        if not keeps_slopes:
            padded[:radius] = padded[-radius:] = np.inf
        medians = np.empty(along.shape, np.float32)
        for part in layers((len(along), 2 * radius + 1, *along.shape[1:])):
            count = len(medians[part])
            medians[part] = _medians(
                [padded[part.start + n :][:count] for n in range(2 * radius + 1)]
            )
        blocks = np.moveaxis(medians, 0, axis)
    return np.ascontiguousarray(blocks)


def _medians(values: list[Float32Array]) -> Float32Array:
    """Across arrays, leaving out infinity. Sorting whole arrays beats sorting each window."""
    for low, high in _comparisons(len(values)):
        values[low], values[high] = (
            np.minimum(values[low], values[high]),
            np.maximum(values[low], values[high]),
        )
    medians = np.full_like(values[0], np.nan)
    for known, value in enumerate(values, 1):
        middle = (values[(known - 1) // 2] + values[known // 2]) / 2
        np.copyto(medians, middle, where=value < np.inf)
    return medians


@cache
def _comparisons(count: int) -> list[tuple[int, int]]:
    """Batcher's odd-even merge sort."""
    powers = [2**n for n in range((count - 1).bit_length())]
    return [
        (low, low + apart)
        for merged in powers
        for apart in reversed(powers[: merged.bit_length()])
        for start in range(apart % merged, count - apart, 2 * apart)
        for low in range(start, min(start + apart, count - apart))
        if low // (2 * merged) == (low + apart) // (2 * merged)
    ]


def enlarged(runtime: Runtime, blocks: Float32Array, factor: int, box: Box) -> DeviceStack:
    """Interpolate, within a `box` of voxels, blocks that are `factor` voxels wide."""
    used = Box(slice(side.start // factor, -(-side.stop // factor)) for side in box)
    used = used.grow(1, blocks.shape)
    z, y, x = (
        Sampling((side.start + 0.5) / factor - 0.5 - first.start, 1 / factor, 1)
        for side, first in zip(box, used, strict=True)
    )
    out = runtime.planes(*box.shape)
    return resample_volume(runtime, out, runtime.upload(blocks[used]), (z, y, x))


def halve_into(
    runtime: Runtime, pairs: Float32Array, volume: DeviceStack, outer: Box, own: Box
) -> None:
    """Put a part of `halved` into `pairs`. `volume` covers `outer`, and `own` starts evenly."""
    place = tuple(slice(side.start // 2, (side.stop + 1) // 2) for side in own)
    z, y, x = (Sampling(side.start - far.start, 2, 2) for side, far in zip(own, outer, strict=True))
    out = runtime.planes(*pairs[place].shape)
    pairs[place] = runtime.download(resample_volume(runtime, out, volume, (z, y, x)))
