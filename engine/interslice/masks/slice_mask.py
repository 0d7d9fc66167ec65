"""The mask of one slice, small enough to keep thousands of."""

from collections.abc import Collection
from dataclasses import astuple, dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray


@dataclass(frozen=True)
class Box:
    """A rectangle of pixels; `bottom` and `right` are one past its end."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def index(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


@dataclass(frozen=True)
class SliceMask:
    """One bit a pixel within a tight bounding box. Equal masks compare and hash equal."""

    box: Box
    area: int
    bits: bytes = field(repr=False)

    @staticmethod
    def of(pixels: BoolArray, top: int = 0, left: int = 0) -> "SliceMask":
        """Pack `pixels`, whose first element lies at (`top`, `left`) of the slice."""
        rows, columns = (np.nonzero(pixels.any(axis=n))[0] for n in (1, 0))
        if rows.size == 0:
            return EMPTY
        y0, x0, y1, x1 = int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1
        tight = pixels[y0:y1, x0:x1]
        box = Box(top + y0, left + x0, top + y1, left + x1)
        return SliceMask(box, int(np.count_nonzero(tight)), np.packbits(tight, axis=1).tobytes())

    def pixels(self) -> BoolArray:
        """The pixels within `box`."""
        return np.unpackbits(self._packed(), axis=1, count=self.box.shape[1]).view(bool)

    def within(self, box: Box) -> BoolArray:
        """The pixels within a box that contains this mask's own."""
        out = np.zeros(box.shape, bool)
        if self.area:
            (height, width), top, left = self.box.shape, self.box.top, self.box.left
            out[top - box.top :, left - box.left :][:height, :width] = self.pixels()
        return out

    def shifted(self, down: int, right: int) -> "SliceMask":
        top, left, bottom, far = astuple(self.box)
        return replace(self, box=Box(top + down, left + right, bottom + down, far + right))

    def dice(self, other: "SliceMask") -> float:
        """The overlap of two masks, of which at least one is not empty."""
        box = box_around([self, other])
        return dice(self.within(box), other.within(box))

    def holds(self, x: int, y: int) -> bool:
        start, pixels = self.row(y)
        return start <= x < start + len(pixels) and bool(pixels[x - start])

    def row(self, y: int) -> tuple[int, BoolArray]:
        """Where the pixels of row `y` start, and those pixels."""
        if not self.box.top <= y < self.box.bottom:
            return 0, np.zeros(0, bool)
        packed = self._packed()[y - self.box.top]
        return self.box.left, np.unpackbits(packed, count=self.box.shape[1]).view(bool)

    def column(self, x: int) -> tuple[int, BoolArray]:
        """Where the pixels of column `x` start, and those pixels."""
        if not self.box.left <= x < self.box.right:
            return 0, np.zeros(0, bool)
        byte, bit = divmod(x - self.box.left, 8)
        return self.box.top, self._packed()[:, byte] & (0x80 >> bit) != 0

    def _packed(self) -> NDArray[np.uint8]:
        height, width = self.box.shape
        return np.frombuffer(self.bits, np.uint8).reshape(height, (width + 7) // 8)


EMPTY = SliceMask(Box(0, 0, 0, 0), 0, b"")


def dice(first: BoolArray, second: BoolArray) -> float:
    """The overlap of two masks. It is 0 if both are empty."""
    total = int(np.count_nonzero(first) + np.count_nonzero(second))
    return float(2 * np.count_nonzero(first & second) / max(total, 1))


def box_around(masks: Collection[SliceMask]) -> Box:
    """The box around masks, of which at least one is not empty."""
    masks = [mask for mask in masks if mask.area]
    return Box(
        min(mask.box.top for mask in masks),
        min(mask.box.left for mask in masks),
        max(mask.box.bottom for mask in masks),
        max(mask.box.right for mask in masks),
    )
