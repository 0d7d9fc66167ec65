"""Moves volumes between resolutions, and filters the coarse ones. An unknown block is NaN."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float32Array
from interslice.chunks import Chunk, chunk_slices
from interslice.image.box import Box
from interslice_kernels.resampling import Sampling, resample_volume
from interslice_kernels.runtime import DeviceStack, Runtime

_ONE_VOXEL = 1 / 64  # As a fraction of a block of 4 x 4 x 4.
_SLAB_VOXELS = 2**19  # It bounds the memory of temporary arrays.


def slab_slices(shape: Sequence[int]) -> Iterator[slice]:
    """Divide the first axis into slabs of an even depth, each of which takes little memory."""
    depth = 2 * math.ceil(_SLAB_VOXELS / 2 / math.prod(shape[1:]))
    return chunk_slices(shape[0], depth)


def downsample(volume: NDArray[Any]) -> Float32Array:
    """Return the means of 2 x 2 x 2 voxels. An odd voxel at an end is a block of its own."""
    return downsample_lazily(volume.shape, volume.__getitem__)


def downsample_lazily(
    shape: Sequence[int], get_slab: Callable[[slice], NDArray[Any]]
) -> Float32Array:
    """Do as `downsample`, for a volume that is computed one slab at a time to save memory."""
    means = np.empty([(count + 1) // 2 for count in shape], np.float32)
    for slab in slab_slices(shape):
        volume = get_slab(slab)
        for axis in range(3):
            along = volume.swapaxes(0, axis)
            sums = along[::2].astype(np.float32, order="K")
            sums[: len(along) // 2] += along[1::2]
            sums[len(along) // 2 :] *= 2
            volume = sums.swapaxes(0, axis)
        means[slab.start // 2 : (slab.stop + 1) // 2] = volume / 8
    return means


def downsample_into(
    runtime: Runtime, halved: Float32Array, volume: DeviceStack, tile: Chunk
) -> None:
    """Do as `downsample` on the device, and write the tile's own part into `halved`.

    `volume` covers the tile with its halo, and the own part must start at even indices.
    """
    target = Box(slice(side.start // 2, (side.stop + 1) // 2) for side in tile.own)
    z, y, x = (Sampling(start, 2, 2) for start in tile.inner.start)
    out = runtime.planes(*target.shape)
    halved[target] = runtime.download(resample_volume(runtime, out, volume, (z, y, x)))


def upsample(runtime: Runtime, blocks: Float32Array, factor: int, box: Box) -> DeviceStack:
    """Interpolate blocks that are `factor` voxels wide onto the voxels of a box."""
    source = Box(slice(side.start // factor, -(-side.stop // factor)) for side in box)
    source = source.grow(1, blocks.shape)
    z, y, x = (
        Sampling((start + 0.5) / factor - 0.5 - source_start, 1 / factor, 1)
        for start, source_start in zip(box.start, source.start, strict=True)
    )
    out = runtime.planes(*box.shape)
    return resample_volume(runtime, out, runtime.upload(blocks[source]), (z, y, x))


def normalise_means(means: Float32Array, inside_fractions: Float32Array) -> Float32Array:
    """Convert block means that count the voxels outside as 0 to means of the voxels inside."""
    normalised = means / np.maximum(inside_fractions, _ONE_VOXEL)
    return np.where(inside_fractions >= _ONE_VOXEL, normalised, np.float32("nan"))


def median_filter(
    blocks: Float32Array, radii: tuple[int, ...], repeat_border: bool
) -> Float32Array:
    """Take medians of the known blocks along each axis in turn, which leaves edges in place.

    With `repeat_border`, the outermost blocks also count for those beyond them. That keeps a slope
    right up to the border.
    """
    for axis, radius in enumerate(radii):
        along, width = np.moveaxis(blocks, axis, 0), 2 * radius + 1
        indices = np.arange(-radius, len(along) + radius)
        padded = np.where(np.isnan(along), np.float32("inf"), along).take(indices, 0, mode="clip")
        if not repeat_border:
            padded[:radius] = padded[-radius:] = np.inf
        medians = np.empty(along.shape, np.float32)
        for slab in slab_slices((len(along), width, *along.shape[1:])):
            shifted = [padded[slab.start + shift : slab.stop + shift] for shift in range(width)]
            medians[slab] = _median_across(shifted)
        blocks = np.moveaxis(medians, 0, axis)
    return np.ascontiguousarray(blocks)


def _median_across(arrays: list[Float32Array]) -> Float32Array:
    """Return the elementwise median of some arrays, leaving out infinity. It sorts the list.

    A sorting network over whole arrays is faster than a sort of each window.
    """
    for low, high in _make_sorting_network(len(arrays)):
        arrays[low], arrays[high] = (
            np.minimum(arrays[low], arrays[high]),
            np.maximum(arrays[low], arrays[high]),
        )
    medians = np.full_like(arrays[0], np.nan)
    for count, array in enumerate(arrays, 1):
        middle = (arrays[(count - 1) // 2] + arrays[count // 2]) / 2
        np.copyto(medians, middle, where=array < np.inf)
    return medians


@cache
def _make_sorting_network(count: int) -> list[tuple[int, int]]:
    """Return the pairs that Batcher's odd-even merge sort compares, in order."""
    powers = [2**exponent for exponent in range((count - 1).bit_length())]
    return [
        (low, low + distance)
        for merged in powers
        for distance in reversed(powers[: merged.bit_length()])
        for start in range(distance % merged, count - distance, 2 * distance)
        for low in range(start, min(start + distance, count - distance))
        if low // (2 * merged) == (low + distance) // (2 * merged)
    ]
