"""From stored values to voxels, in as small a type as holds them."""

import math
from collections.abc import Iterable, Sequence
from io import BufferedIOBase
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from interslice.cancelling import check_cancelled

_CHUNK_BYTES = 2**18
_INT16 = np.iinfo(np.int16)
MILLIMETRES_BY_UNIT = {
    **{"m": 1e3, "meter": 1e3, "cm": 10.0, "mm": 1.0, "inch": 25.4, "nm": 1e-6},
    **dict.fromkeys(("um", "µm", "μm", "\\u00b5m", "micron", "microns", "micrometer"), 1e-3),
}


def read_block(stream: BufferedIOBase, shape: Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
    """Memory is taken only as bytes arrive, so a header that claims too many costs nothing."""
    block = np.empty(math.prod(shape) * np.dtype(dtype).itemsize, np.uint8)
    for start in range(0, len(block), _CHUNK_BYTES):
        check_cancelled()
        chunk = block[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk.data) < len(chunk):
            raise EOFError
    return block.view(dtype).reshape(shape)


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
    values = stored.astype(np.float32)
    values *= np.float32(slope)
    values += np.float32(intercept)
    return values


def grey(colours: NDArray[Any]) -> NDArray[Any]:
    """The mean of the last axis, less any opacity. Grey that is stored as colour keeps its type."""
    channels = colours[..., : 3 if colours.shape[-1] > 2 else 1]
    if (channels == channels[..., :1]).all():
        return channels[..., 0]
    mean: NDArray[np.float32] = channels.mean(axis=-1, dtype=np.float32)
    return mean


def stacked(slices: Iterable[tuple[int, NDArray[Any]]], count: int) -> NDArray[Any]:
    """Slices with their numbers, in any order. The type widens only when a slice needs that."""
    voxels = None
    for k, pixels in slices:
        check_cancelled()
        if voxels is None:
            voxels = np.zeros((count, *pixels.shape), pixels.dtype.newbyteorder("="))
        elif not np.can_cast(pixels.dtype, voxels.dtype):
            wider = np.result_type(voxels, pixels)
            voxels = voxels.astype(np.float32 if wider.kind == "f" else wider, copy=False)
        voxels[k] = pixels
    assert voxels is not None
    return voxels
