"""The mask of one slice, small enough to keep thousands of."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.image.box import Box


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
        box = Box((slice(top + y0, top + y1), slice(left + x0, left + x1)))
        return SliceMask(box, int(np.count_nonzero(tight)), np.packbits(tight, axis=1).tobytes())

    def pixels(self) -> BoolArray:
        """The pixels within `box`."""
        return np.unpackbits(self._packed(), axis=1, count=self.box.shape[1]).view(bool)

    def within(self, box: Box) -> BoolArray:
        """The pixels within a box that contains this mask's own."""
        out = np.zeros(box.shape, bool)
        if self.area:
            out[self.box.relative_to(box)] = self.pixels()
        return out

    def shifted(self, down: int, right: int) -> "SliceMask":
        return replace(self, box=self.box.shift((down, right)))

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


EMPTY = SliceMask(Box.whole((0, 0)), 0, b"")


def dice(first: BoolArray, second: BoolArray) -> float:
    """The overlap of two masks. It is 0 if both are empty."""
    total = int(np.count_nonzero(first) + np.count_nonzero(second))
    return float(2 * np.count_nonzero(first & second) / max(total, 1))


def box_around(masks: Collection[SliceMask]) -> Box:
    """The box around masks, of which at least one is not empty."""
    rows, columns = zip(*(mask.box for mask in masks if mask.area), strict=True)
    return Box(
        slice(min(side.start for side in sides), max(side.stop for side in sides))
        for sides in (rows, columns)
    )
