"""Puts a stack of parallel frames on a regular grid, by their positions alone."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice.image.grid import LPS, Grid
from interslice.io.dicom.files import File, Frame
from interslice.io.dicom.parsing import UNREADABLE, parsing
from interslice.io.pixel_values import stacked
from interslice.progress import check_cancelled

_OFF_STEP = 0.1  # Of a step: scanners round positions, some to 0.1 mm.
_OFF_PIXEL = 0.25
_ON_SLICE = 0.01


class Layout:
    """The grid's slices are parallel to the frames, also where those are sheared or uneven.

    `places` are the (i, j, k) of each frame's first pixel on it.
    """

    def __init__(self, frames: list[Frame]) -> None:
        normal = frames[0].normal
        self.frames = sorted(frames, key=lambda frame: frame.corner @ normal)
        self.corners = np.array([frame.corner for frame in self.frames])
        self.notes: list[str] = []
        first, heights = self.frames[0], (self.corners - self.corners[0]) @ normal
        count, is_even = len(frames), _is_even(heights)
        if not is_even:
            count = round(heights[-1] / _usual_step(np.diff(heights))) + 1
        affine = first.affine(heights[-1] / (count - 1))
        self.places = (self.corners - self.corners[0]) @ np.linalg.inv(affine[:3, :3]).T
        if is_even:
            self.places[:, 2] = range(count)
        else:
            self.notes.append(_unevenness(heights, heights[-1] / (count - 1)))
        if np.linalg.norm(self.places[:, :2], axis=1).max() <= _OFF_PIXEL:
            self.places[:, :2] = 0
        else:
            self.notes.append(_shear(self.corners, heights))
        start = np.floor(self.places[:, :2].min(axis=0) + _ON_SLICE)
        self.places[:, :2] -= start
        affine[:, 3] = affine @ [*start, 0, 1]
        wider, taller = (math.ceil(each - _ON_SLICE) for each in self.places[:, :2].max(axis=0))
        self.grid = Grid((count, first.size[0] + taller, first.size[1] + wider), LPS @ affine)

    def read(self) -> NDArray[Any]:
        with parsing(UNREADABLE):
            voxels = stacked(self._slices(), len(self.frames))
        return self._resampled(voxels) if self.notes else voxels

    def read_middle(self) -> NDArray[Any]:
        frame = self.frames[len(self.frames) // 2]
        with parsing(UNREADABLE):
            (stored,) = frame.file.stored([frame.index])
            return frame.values(stored)

    def _slices(self) -> Iterator[tuple[int, NDArray[Any]]]:
        by_file: dict[File, list[int]] = defaultdict(list)
        for k, frame in enumerate(self.frames):
            by_file[frame.file].append(k)
        for file, ks in by_file.items():
            for k, stored in zip(ks, file.stored([self.frames[k].index for k in ks]), strict=True):
                yield k, self.frames[k].values(stored)

    def _resampled(self, frames: NDArray[Any]) -> NDArray[Any]:
        """Linear, in the frames' own type. What no frame covers takes the lowest value."""
        voxels, padding = np.empty(self.grid.shape, frames.dtype), np.nanmin(frames)
        among = np.interp(range(len(voxels)), self.places[:, 2], range(len(frames)))
        for k, at in enumerate(among):
            check_cancelled()
            values = np.zeros(voxels.shape[1:], np.float32)
            for n, weight in _neighbours(at):
                values += weight * self._shifted(frames[n], self.places[n], padding)
            voxels[k] = values if voxels.dtype.kind == "f" else np.round(values)
        return voxels

    def _shifted(
        self, pixels: NDArray[Any], place: Float64Array, padding: float
    ) -> NDArray[np.float32]:
        shifted, (rows, columns) = np.full(self.grid.shape[1:], padding, np.float32), pixels.shape
        above = pixels.astype(np.float32) - np.float32(padding)
        for top, down in _neighbours(place[1]):
            for left, across in _neighbours(place[0]):
                shifted[top : top + rows, left : left + columns] += down * across * above
        return shifted


def _neighbours(at: float) -> list[tuple[int, float]]:
    """Whole numbers on either side, with their weights."""
    if abs(at - round(at)) <= _ON_SLICE:
        return [(round(at), 1)]
    low = math.floor(at)
    return [(low, float(low + 1 - at)), (low + 1, float(at - low))]


def _is_even(heights: Float64Array) -> bool:
    even, step = np.linspace(0, heights[-1], len(heights), retstep=True)
    return bool(np.abs(heights - even).max() <= _OFF_STEP * step)


def _usual_step(steps: Float64Array) -> float:
    """The finest that occurs twice, so that one odd step does not multiply the slices."""
    ordered = np.sort(steps)
    repeated = ordered[:-1][ordered[1:] < ordered[:-1] * (1 + _OFF_STEP)]
    finest = repeated[0] if repeated.size else ordered[0]
    return float(steps[(steps >= finest) & (steps < finest * (1 + 2 * _OFF_STEP))].mean())


def _unevenness(heights: Float64Array, step: float) -> str:
    steps = np.diff(heights)
    gap = round(heights[steps.argmax()] / step)
    return (
        f"The slices are unevenly spaced, from {steps.min():.4g} mm to a gap of {steps.max():.4g} "
        f"mm after k = {gap}. They are resampled to {step:.4g} mm."
    )


def _shear(corners: Float64Array, heights: Float64Array) -> str:
    along = np.linalg.norm(corners[1:] - corners[0], axis=1)
    angle = np.degrees(np.arccos(np.minimum(heights[1:] / along, 1))).max()
    return (
        f"The slices are sheared by {angle:.1f} degrees, as by a tilted gantry. "
        "They are resampled to a square grid."
    )
