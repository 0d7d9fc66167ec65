"""Moves images between pixel lattices of different sizes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from interslice.grid import Doubles
from interslice_kernels.runtime import Floats


@dataclass(frozen=True)
class Lattice:
    """Pixels laid over a slice. Each pair is (y, x); `corner` and `step` are in slice pixels.

    The slice's own lattice has its corner at (0, 0) and a step of 1.
    """

    shape: tuple[int, int]
    corner: tuple[float, float] = (0, 0)
    step: tuple[float, float] = (1, 1)

    def to_slice(self, points: Doubles) -> Doubles:
        """Turn (x, y) points on this lattice into points on the slice."""
        on_slice: Doubles = (points + 0.5) * self.step[::-1] + self.corner[::-1] - 0.5
        return on_slice

    def from_slice(self, points: Doubles) -> Doubles:
        on_lattice: Doubles = (points + 0.5 - self.corner[::-1]) / self.step[::-1] - 0.5
        return on_lattice


class Resampler:
    """Averages over areas when shrinking, and interpolates linearly when enlarging."""

    def __init__(self, source: Lattice, target: Lattice) -> None:
        (self._rows, self._top), (self._columns, self._left) = (
            _weights(source, target, dimension) for dimension in (0, 1)
        )

    def __call__(self, image: NDArray[Any]) -> Floats:
        part = image[self._top :, self._left :][: self._rows.shape[1], : self._columns.shape[1]]
        across = self._rows @ part.astype(np.float32, copy=False)
        return np.ascontiguousarray((self._columns @ across.T).T)


def _weights(source: Lattice, target: Lattice, dimension: int) -> tuple[Any, int]:
    """A sparse matrix from source to target pixels, and the source pixel of its first column."""
    count, unit = target.shape[dimension], source.step[dimension]
    step = target.step[dimension] / unit
    start = (target.corner[dimension] - source.corner[dimension]) / unit
    # A box one source pixel wide, slid over flat pixels, is linear interpolation.
    width = max(step, 1)
    low = (start + (np.arange(count) + 0.5) * step - width / 2)[:, None]
    taps = np.floor(low) + np.arange(math.ceil(width) + 1)
    overlap = np.maximum(np.minimum(taps + 1, low + width) - np.maximum(taps, low), 0) / width
    columns = np.clip(taps, 0, source.shape[dimension] - 1).astype(np.int32)
    first = int(columns.min())
    starts = np.arange(count + 1, dtype=np.int32) * taps.shape[1]
    entries = (overlap.astype(np.float32).ravel(), columns.ravel() - first, starts)
    return sparse.csr_array(entries, shape=(count, int(columns.max()) - first + 1)), first
