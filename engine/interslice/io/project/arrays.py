"""Packs a structure's masks and points into two flat arrays, which its JSON points into."""

import io
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array, Point
from interslice.image.grid import Axis, Grid
from interslice.image.wall import WallDepths
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex

Fields = Mapping[str, Any]
_MAX_COORDINATE = 1e7  # Pixels.


class Packer:
    """Collects masks and numbers, and returns the JSON that refers to each.

    What is added twice is stored once.
    """

    def __init__(self) -> None:
        self._bits, self._numbers = bytearray(), bytearray()
        self._mask_starts: dict[SliceMask, int] = {}
        self._number_starts: dict[bytes, int] = {}

    def add_masks(self, masks: MaskStack) -> list[Fields]:
        return [{**plane._asdict(), "mask": self.add_mask(mask)} for plane, mask in masks.items()]

    def add_mask(self, mask: SliceMask | None) -> Fields | None:
        if mask is None:
            return None
        if mask not in self._mask_starts:
            self._mask_starts[mask] = len(self._bits)
            self._bits += mask.bits
        box = mask.box
        return {"at": self._mask_starts[mask], "corner": (box.top, box.left), "shape": box.shape}

    def add_numbers(self, array: Float64Array | None) -> Fields | None:
        if array is None:
            return None
        raw = array.astype("<f8").tobytes()
        if raw not in self._number_starts:
            self._number_starts[raw] = len(self._numbers) // 8
            self._numbers += raw
        return {"at": self._number_starts[raw], "shape": array.shape}

    def add_wall(self, wall: WallDepths | None) -> Fields | None:
        if wall is None:
            return None
        start = len(self._bits)
        self._bits += np.diff(wall.indices, prepend=0).astype("<u4").tobytes()
        self._bits += wall.depths.astype("<f4").tobytes()
        return {"at": start, "count": len(wall.indices)}

    def encode(self) -> list[bytes]:
        """Return the contents of bits.npy and numbers.npy."""
        streams = io.BytesIO(), io.BytesIO()
        np.save(streams[0], np.frombuffer(self._bits, np.uint8), allow_pickle=False)
        np.save(streams[1], np.frombuffer(self._numbers, "<f8"), allow_pickle=False)
        return [stream.getvalue() for stream in streams]


class Unpacker:
    """Reads back what a `Packer` stored. It raises `ValueError` for what does not fit the grid."""

    def __init__(self, bits: bytes, numbers: bytes, grid: Grid) -> None:
        self._bits, self._numbers = _load_flat_array(bits, "u1"), _load_flat_array(numbers, "<f8")
        self._grid = grid
        _check_coordinates(self._numbers)

    def read_masks(self, entries: Iterable[Fields]) -> MaskStack:
        placed = ((parse_slice(entry, self._grid), entry["mask"]) for entry in entries)
        return {plane: self.read_mask(fields, plane) for plane, fields in placed}

    def read_mask(self, fields: Fields, plane: SliceIndex) -> SliceMask:
        (top, left), (height, width) = map(int, fields["corner"]), map(int, fields["shape"])
        rows, columns = self._grid.slice_shape(plane.axis)
        if not (0 <= top <= top + height <= rows and 0 <= left <= left + width <= columns):
            raise ValueError
        packed = _take_array(self._bits, fields["at"], (height, (width + 7) // 8))
        return SliceMask.from_pixels(
            np.unpackbits(packed, axis=1, count=width).view(bool), top, left
        )

    def read_numbers(self, fields: Fields | None, axes: int = 2) -> Float64Array | None:
        """Read a list of (x, y) or, if `axes` is 3, lists of (i, j, k)."""
        if fields is None:
            return None
        if len(fields["shape"]) != axes or fields["shape"][-1] != axes:
            raise ValueError
        return _take_array(self._numbers, fields["at"], fields["shape"]).astype(float)

    def read_wall(self, fields: Fields | None) -> WallDepths | None:
        if fields is None:
            return None
        steps, raw = _take_array(self._bits, fields["at"], (2, 4 * fields["count"]))
        indices, depths = np.cumsum(steps.view("<u4"), dtype=np.intp), raw.view("<f4")
        if (indices >= math.prod(self._grid.shape)).any():
            raise ValueError
        return WallDepths(indices, depths.astype(np.float32))


def parse_slice(fields: Fields, grid: Grid) -> SliceIndex:
    """Return the slice that `fields` name, or raise `ValueError` if the grid has no such slice."""
    plane = SliceIndex(Axis(fields["axis"]), int(fields["slice"]))
    if not 0 <= plane.slice < grid.count(plane.axis):
        raise ValueError
    return plane


def parse_points(fields: Fields) -> tuple[Point, ...]:
    """Return the (x, y) points of `fields`, or raise `ValueError` for absurd coordinates."""
    points = np.array(fields["points"], float)
    _check_coordinates(points)
    return tuple((x, y) for x, y in points.tolist())


def _load_flat_array(content: bytes, dtype: str) -> NDArray[Any]:
    array = np.lib.format.read_array(io.BytesIO(content))
    if array.ndim != 1 or array.dtype != dtype:
        raise ValueError
    return array


def _check_coordinates(points: Float64Array) -> None:
    if not (np.abs(points) < _MAX_COORDINATE).all():
        raise ValueError


def _take_array(flat: NDArray[Any], start: int, shape: Iterable[int]) -> NDArray[Any]:
    shape = tuple(shape)
    if min(start, *shape) < 0:
        raise ValueError
    return flat[start : start + math.prod(shape)].reshape(shape)
