"""The voxels of an image that closed contours enclose, on whatever planes they were drawn."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from interslice._typing import Float64Array
from interslice.image.box import Box
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Axis, Grid
from interslice.io.dicom import slice_coverage
from interslice.io.dicom.contour_planes import ContourPlanes, planes_of
from interslice.io.dicom.polygons import filled, without_repeats
from interslice.io.dicom.slice_coverage import ON_SLICE, Origin
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, from_array, reslice, union
from interslice.masks.voxelise import Slab, voxelise_slabs
from interslice.model.provenance import Contour
from interslice.progress import check_cancelled

_SAMPLES_ACROSS, _MOST_SAMPLES = 200, 9  # Across a structure, and across one pixel.
_SAME_THICKNESS = 0.02


@dataclass
class Enclosed:
    """One structure's voxels across k. `outlines` and `keys` are as in `Imported`."""

    masks: MaskStack = field(default_factory=dict)
    outlines: dict[SliceIndex, list[Float64Array]] = field(default_factory=dict)
    keys: frozenset[SliceIndex] = frozenset()
    is_resampled: bool = False
    is_clipped: bool = False


def enclosed_by(
    structures: Sequence[Sequence[Contour]],
    grid: Grid,
    series: DicomSeries | None,
    origin: Origin,
    thickness: float | None = None,
) -> list[Enclosed]:
    """For all the structures of a file. `thickness`, in millimetres, is each plane's if known."""
    closed = [(n, e) for n, own in enumerate(structures) for e in own if e.encloses]
    points = [grid.from_space(contour.points) for _, contour in closed]
    found = [Enclosed() for _ in structures]
    for planes in planes_of(points, grid):
        lines: dict[int, dict[int, list[Float64Array]]] = defaultdict(lambda: defaultdict(list))
        for (n, _), own, plane in zip(closed, points, planes.numbers.tolist(), strict=True):
            if plane >= 0:
                lines[n][plane].append(flattened(own, planes.axis))
        for n, by_plane in lines.items():
            check_cancelled()
            stack = _Stack(planes, by_plane, any(each.is_xor for each in structures[n]), grid)
            stack.add_to(found[n], series, origin, thickness)
    return found


def flattened(points: Float64Array, axis: Axis) -> Float64Array:
    """As (x, y). Rounded, so that a contour through pixel centres is not frayed by decimals."""
    return np.delete(points, axis.number, axis=1).round(3)


class _Stack:
    """One structure's contours on parallel planes. Heights are those at its middle."""

    def __init__(
        self,
        planes: ContourPlanes,
        by_plane: dict[int, list[Float64Array]],
        is_xor: bool,
        grid: Grid,
    ) -> None:
        self._planes, self._axis, self._is_xor, self._grid = planes, planes.axis, is_xor, grid
        numbers = sorted(by_plane)
        self._lines = [[by_plane[n][m] for m in without_repeats(by_plane[n])] for n in numbers]
        points = np.vstack([line for lines in self._lines for line in lines])
        self._low, self._high = points.min(axis=0), points.max(axis=0)
        self._middle = (self._low + self._high) / 2
        self._every = planes.heights + planes.slope @ self._middle
        self._heights = self._every[numbers]
        self._rise = float(np.abs(planes.slope) @ (self._high - self._low))
        self._is_flat = self._rise < ON_SLICE

    def add_to(
        self, found: Enclosed, series: DicomSeries | None, origin: Origin, thickness: float | None
    ) -> None:
        axis, heights, count = self._axis, self._heights, self._grid.count(self._axis)
        shape, whole = self._grid.slice_shape(axis), np.arange(count, dtype=float)
        slices = series.heights(self._grid) if series and axis is Axis.K else whole
        if thickness:
            lows, highs = (heights + side * thickness / self._planes.step for side in (-0.5, 0.5))
        else:
            thickest = slice_coverage.THICKEST_SLICE_MM / self._planes.step
            # Tilted planes cross the slices, wherever their middles happen to lie.
            known = origin if self._is_flat else Origin.ANOTHER_SERIES
            lows, highs = slice_coverage.slabs_of(heights, self._every, slices, known, thickest)
        is_on_slices = self._is_flat and slice_coverage.lie_on(heights, whole)
        at = [SliceIndex(axis, n) for n in np.floor(heights + 0.5).astype(int).tolist()]
        # What only nearly lies on the slices is held to its volume, unless it is said to be theirs.
        off = (np.abs(heights - heights.round()).max() + self._rise / 2) * self._planes.step
        is_theirs = is_on_slices and (
            origin is Origin.THIS_SERIES or off <= slice_coverage.ROUNDING_MM
        )
        if is_theirs and abs((highs - lows).mean() - 1) <= _SAME_THICKNESS:
            lines = {p: e for p, e in zip(at, self._lines, strict=True) if 0 <= p.slice < count}
            masks: MaskStack = {
                p: SliceMask.of(filled(e, shape, self._is_xor)) for p, e in lines.items()
            }
            found.outlines |= lines
        else:
            masks = self._resampled(lows, highs)
            is_own = origin is Origin.THIS_SERIES and slice_coverage.lie_on(heights, slices)
            found.is_resampled |= not (is_own and self._is_flat)
            found.keys = frozenset(at if is_on_slices and origin is Origin.UNKNOWN else ())
        found.masks = union(found.masks, reslice(Axis.K, masks))
        found.is_clipped |= bool(heights[0] < -0.5 or heights[-1] > count - 0.5)
        found.is_clipped |= bool((self._low < -1).any() or (self._high > shape[::-1]).any())

    def _resampled(self, lows: Float64Array, highs: Float64Array) -> MaskStack:
        axis, limits = self._axis, self._grid.slice_shape(self._axis)[::-1]
        left, top = start = np.clip(np.floor(self._low), 0, limits).astype(int)
        width, height = np.clip(np.ceil(self._high) + 1, 0, limits).astype(int) - start
        if not (width and height):
            return {}
        side = min(_SAMPLES_ACROSS // max(width, height) | 1, _MOST_SAMPLES)
        pixels = np.dstack(np.meshgrid(range(width), range(height))) + start
        tilt = (pixels - self._middle) @ self._planes.slope
        first = max(math.floor(lows.min() + tilt.min()), 0)
        stop = min(math.ceil(highs.max() + tilt.max()) + 1, self._grid.count(axis))

        def sampled() -> Iterator[Slab]:
            for lines, low, high in zip(self._lines, lows, highs, strict=True):
                fine = [(line - start) * side + side // 2 for line in lines]
                yield Slab(filled(fine, (height * side, width * side), self._is_xor), low, high)

        inside = voxelise_slabs(sampled(), tilt, range(first, stop))
        corner = np.insert([top, left], axis.dimension, first)
        box = Box.between(corner, np.insert([top + height, left + width], axis.dimension, stop))
        return from_array(box, np.moveaxis(inside, 0, axis.dimension), Axis.K)
