"""Finds the voxels of an image that closed contours enclose, on whatever planes they lie."""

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
from interslice.io.dicom.contour_planes import ContourPlanes, find_planes
from interslice.io.dicom.polygons import fill_contours, find_distinct
from interslice.io.dicom.slice_coverage import ON_SLICE, Origin
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, from_array, reslice, union
from interslice.masks.voxelise import Slab, voxelise_slabs
from interslice.model.provenance import Contour
from interslice.progress import check_cancelled

# Contours between slices are sampled about this often across a structure, and at most this often
# across one pixel.
_SAMPLES_ACROSS, _MAX_PIXEL_SAMPLES = 200, 9
_THICKNESS_TOLERANCE = 0.02  # As a fraction of a slice.


@dataclass
class Enclosure:
    """The voxels of one structure, across k. `outlines` and `keys` are as in `Provenance`."""

    masks: MaskStack = field(default_factory=dict)
    outlines: dict[SliceIndex, list[Float64Array]] = field(default_factory=dict)
    keys: frozenset[SliceIndex] = frozenset()
    is_resampled: bool = False
    is_clipped: bool = False


def voxelise_contours(
    structures: Sequence[Sequence[Contour]],
    grid: Grid,
    series: DicomSeries | None,
    origin: Origin,
    thickness: float | None = None,
) -> list[Enclosure]:
    """Return the voxels within the contours of each structure of a file.

    `thickness` is that of each plane in millimetres, if it is known.
    """
    closed = [
        (n, contour)
        for n, contours in enumerate(structures)
        for contour in contours
        if contour.encloses_area
    ]
    points = [grid.from_ras(contour.points) for _, contour in closed]
    enclosures = [Enclosure() for _ in structures]
    for planes in find_planes(points, grid):
        lines: dict[int, dict[int, list[Float64Array]]] = defaultdict(lambda: defaultdict(list))
        for (n, _), line, plane in zip(closed, points, planes.numbers.tolist(), strict=True):
            if plane >= 0:
                lines[n][plane].append(project_to_slice(line, planes.axis))
        for n, by_plane in lines.items():
            check_cancelled()
            is_xor = any(contour.is_xor for contour in structures[n])
            stack = _ContourStack(planes, by_plane, is_xor, grid)
            stack.add_to(enclosures[n], series, origin, thickness)
    return enclosures


def project_to_slice(points: Float64Array, axis: Axis) -> Float64Array:
    """Return points as (x, y) on a slice across `axis`.

    They are rounded, so that a contour through pixel centres is not frayed by its last decimals.
    """
    return np.delete(points, axis.number, axis=1).round(3)


class _ContourStack:
    """One structure's contours on parallel planes, whose heights are measured at its middle."""

    def __init__(
        self,
        planes: ContourPlanes,
        by_plane: dict[int, list[Float64Array]],
        is_xor: bool,
        grid: Grid,
    ) -> None:
        self._planes, self._axis, self._is_xor, self._grid = planes, planes.axis, is_xor, grid
        numbers = sorted(by_plane)
        self._lines = [[by_plane[n][m] for m in find_distinct(by_plane[n])] for n in numbers]
        points = np.vstack([line for lines in self._lines for line in lines])
        self._low, self._high = points.min(axis=0), points.max(axis=0)
        self._middle = (self._low + self._high) / 2
        self._all_heights = planes.heights + planes.slope @ self._middle
        self._heights = self._all_heights[numbers]
        self._rise = float(np.abs(planes.slope) @ (self._high - self._low))
        self._is_flat = self._rise < ON_SLICE

    def add_to(
        self,
        enclosure: Enclosure,
        series: DicomSeries | None,
        origin: Origin,
        thickness: float | None,
    ) -> None:
        """Add the voxels that it encloses: slice by slice if it fits the slices, or resampled."""
        axis, heights, count = self._axis, self._heights, self._grid.count(self._axis)
        shape, whole = self._grid.slice_shape(axis), np.arange(count, dtype=float)
        slices = series.heights(self._grid) if series and axis is Axis.K else whole
        if thickness:
            lows, highs = (heights + side * thickness / self._planes.step for side in (-0.5, 0.5))
        else:
            # Tilted planes cross the slices, wherever their middles happen to lie.
            known = origin if self._is_flat else Origin.ANOTHER_SERIES
            lows, highs = slice_coverage.find_slab_bounds(
                heights, self._all_heights, slices, known, self._planes.step
            )
        is_on_slices = self._is_flat and slice_coverage.lie_on(heights, whole)
        planes = [SliceIndex(axis, n) for n in np.floor(heights + 0.5).astype(int).tolist()]
        # Contours that only nearly lie on the slices are resampled, which keeps their volume,
        # unless the file says that they were drawn on this series.
        max_offset = (np.abs(heights - heights.round()).max() + self._rise / 2) * self._planes.step
        fits_slices = is_on_slices and (
            origin is Origin.THIS_SERIES or max_offset <= slice_coverage.ROUNDING_MM
        )
        if fits_slices and abs((highs - lows).mean() - 1) <= _THICKNESS_TOLERANCE:
            paired = zip(planes, self._lines, strict=True)
            outlines = {plane: lines for plane, lines in paired if 0 <= plane.slice < count}
            masks: MaskStack = {
                plane: SliceMask.from_pixels(fill_contours(lines, shape, self._is_xor))
                for plane, lines in outlines.items()
            }
            enclosure.outlines |= outlines
        else:
            masks = self._resample(lows, highs)
            is_on_source = origin is Origin.THIS_SERIES and slice_coverage.lie_on(heights, slices)
            enclosure.is_resampled |= not (is_on_source and self._is_flat)
            enclosure.keys = frozenset(planes if is_on_slices and origin is Origin.UNKNOWN else ())
        enclosure.masks = union(enclosure.masks, reslice(Axis.K, masks))
        enclosure.is_clipped |= bool(heights[0] < -0.5 or heights[-1] > count - 0.5)
        enclosure.is_clipped |= bool((self._low < -1).any() or (self._high > shape[::-1]).any())

    def _resample(self, lows: Float64Array, highs: Float64Array) -> MaskStack:
        """Voxelise the contours as slabs that reach from `lows` to `highs`."""
        axis, limits = self._axis, self._grid.slice_shape(self._axis)[::-1]
        left, top = start = np.clip(np.floor(self._low), 0, limits).astype(int)
        width, height = np.clip(np.ceil(self._high) + 1, 0, limits).astype(int) - start
        if not (width and height):
            return {}
        samples = min(_SAMPLES_ACROSS // max(width, height) | 1, _MAX_PIXEL_SAMPLES)
        pixels = np.dstack(np.meshgrid(range(width), range(height))) + start
        tilt = (pixels - self._middle) @ self._planes.slope
        first = max(math.floor(lows.min() + tilt.min()), 0)
        stop = min(math.ceil(highs.max() + tilt.max()) + 1, self._grid.count(axis))

        def sample_slabs() -> Iterator[Slab]:
            for lines, low, high in zip(self._lines, lows, highs, strict=True):
                fine = [(line - start) * samples + samples // 2 for line in lines]
                enclosed = fill_contours(fine, (height * samples, width * samples), self._is_xor)
                yield Slab(enclosed, low, high)

        inside = voxelise_slabs(sample_slabs(), tilt, range(first, stop))
        corner = np.insert([top, left], axis.dimension, first)
        box = Box.between(corner, np.insert([top + height, left + width], axis.dimension, stop))
        return from_array(box, np.moveaxis(inside, 0, axis.dimension), Axis.K)
