"""From stored values to voxels, in as small a type as holds them."""

import gzip
import math
from collections.abc import Iterable, Sequence
from io import BufferedIOBase
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from interslice.errors import InputError
from interslice.progress import check_cancelled

_CHUNK_BYTES = 2**18
_MOST_UNCLAIMED_BYTES = 2**28
_INT16 = np.iinfo(np.int16)


def read_block(stream: BufferedIOBase, shape: Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
    """Memory is taken only as bytes arrive, so a header that claims too many costs nothing."""
    block = np.empty(math.prod(shape) * np.dtype(dtype).itemsize, np.uint8)
    for start in range(0, len(block), _CHUNK_BYTES):
        check_cancelled()
        chunk = block[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk.data) < len(chunk):
            raise EOFError
    return block.view(dtype).reshape(shape)


def read_to_the_end(stream: BufferedIOBase | IO[bytes], claimed: int = 0) -> None:
    """Only there is a compressed stream's checksum tested. `claimed` bytes are known to be left."""
    try:
        for _ in range((claimed + _MOST_UNCLAIMED_BYTES) // _CHUNK_BYTES):
            check_cancelled()
            if not stream.read(_CHUNK_BYTES):
                return
    except gzip.BadGzipFile as error:
        if str(error).startswith("Not a gzipped file"):  # Stray bytes follow a sound checksum.
            return
        raise
    raise InputError("It is far larger than the image that it describes.")


def rescaled(stored: NDArray[Any], slope: float, intercept: float) -> NDArray[Any]:
    """In 16 bits if the values are whole and fit, and otherwise as floats."""
    if (slope, intercept) == (1, 0):
        return stored
    if stored.dtype.kind != "f" and not (slope % 1 or intercept % 1):
        ends = float(stored.min()) * slope + intercept, float(stored.max()) * slope + intercept
        if all(_INT16.min <= each <= _INT16.max for each in (*ends, slope, intercept)):
            whole = stored.astype(np.int16)  # What wraps round here wraps back below.
            whole *= np.int16(slope)
            whole += np.int16(intercept)
            return whole
    with np.errstate(over="ignore", invalid="ignore"):  # What overflows counts as missing.
        values = stored.astype(np.float32)
        values *= np.float32(slope)
        values += np.float32(intercept)
    return values


def is_grey(colours: NDArray[Any]) -> bool:
    """Whether the channels along the last axis, less any opacity, are all alike."""
    parts = colours if colours.ndim > 3 else [colours]
    return colours.shape[-1] < 3 or all((e[..., 1:3] == e[..., :1]).all() for e in parts)


def grey(colours: NDArray[Any]) -> NDArray[Any]:
    """The mean of the last axis, less any opacity. Grey that is stored as colour keeps its type."""
    if is_grey(colours):
        return colours[..., 0]
    mean: NDArray[np.float32] = colours[..., :3].mean(axis=-1, dtype=np.float32)
    return mean


def stacked(slices: Iterable[tuple[int, NDArray[Any]]], count: int) -> NDArray[Any]:
    """Slices with their numbers, in any order.

    The type widens, and grey becomes red, green and blue, only when a slice needs that.
    """
    voxels = None
    for k, given in slices:
        check_cancelled()
        pixels = given if given.ndim < 3 else given[..., 0] if is_grey(given) else given[..., :3]
        if voxels is None:
            voxels = np.zeros((count, *pixels.shape), pixels.dtype.newbyteorder("="))
        elif not np.can_cast(pixels.dtype, voxels.dtype):
            wider = np.result_type(voxels, pixels)
            voxels = voxels.astype(np.float32 if wider.kind == "f" else wider, copy=False)
        if pixels.ndim == voxels.ndim:
            voxels = np.repeat(voxels[..., None], 3, axis=-1)
        voxels[k] = pixels if pixels.ndim + 1 == voxels.ndim else pixels[..., None]
    assert voxels is not None
    return voxels
