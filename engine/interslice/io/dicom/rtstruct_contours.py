"""The contours that stand for a structure in an export: those it came with, or new ones."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from pydicom.valuerep import format_number_as_ds

from interslice._typing import Float64Array
from interslice.curves.pixel_edges import edge_outlines
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import LPS, Axis, Grid
from interslice.io.dicom.contour_voxels import enclosed_by, flattened
from interslice.io.dicom.polygons import filled, without_repeats
from interslice.io.dicom.slice_coverage import ON_SLICE, ROUNDING_MM, Origin
from interslice.masks.slice_mask import EMPTY, SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.provenance import Contour
from interslice.segmentation import Segment

_KINDS = "POINT", "OPEN_PLANAR", "OPEN_NONPLANAR", "CLOSED_PLANAR", "CLOSEDPLANAR_XOR"
LONGEST_NUMBER, _NUMERALS = 16, b"0123456789+-.eE \\"


class Placed(NamedTuple):
    """A contour, and the number of the source slice that it lies on, if any."""

    on_slice: int | None
    contour: Contour


def contours_of(segment: Segment, grid: Grid, series: DicomSeries) -> list[Placed]:
    """Those that it came with go out on each slice where they enclose just what is shown."""
    imported, heights = segment.structure.imported, series.heights(grid)
    brought = [e for e in imported.contours if e.kind in _KINDS] if imported else []
    placed = [Placed(_slice_of(each, grid, heights), each) for each in brought]
    kept = _as_shown([each for each in placed if each.contour.encloses], segment, grid, series)
    planes = {n: SliceIndex(Axis.K, round(height)) for n, height in enumerate(heights.tolist())}
    traced = [n for n, plane in planes.items() if plane in segment.slices and n not in kept]
    if traced and any(each.is_xor for each in brought):
        # DICOM allows no other kind of closed contour beside those that are marked as exclusive.
        kept, traced = {}, [n for n, plane in planes.items() if plane in segment.slices]
    wanted = {id(each) for contours in kept.values() for each in contours}
    found = [Placed(n, _valid(e)) for n, e in placed if id(e) in wanted or not e.is_closed]
    if not traced:
        return found
    for n in traced:
        for line in edge_outlines(segment.slices[planes[n]]):
            points = grid.to_space(np.insert(line, 2, heights[n], axis=1))
            text = "\\".join(map(str, (points @ LPS[:3, :3]).round(4).ravel().tolist()))
            found.append(Placed(n, Contour("CLOSED_PLANAR", text.encode(), points)))
    return sorted(found, key=lambda each: each.on_slice or 0)


def _as_shown(
    closed: list[Placed], segment: Segment, grid: Grid, series: DicomSeries
) -> dict[int, list[Contour]]:
    """By source slice, without repeats, which other programs would take for holes."""
    by_slice: dict[int, list[Contour]] = defaultdict(list)
    for n, contour in closed:
        if n is not None:
            by_slice[n].append(contour)
    heights, is_xor = series.heights(grid), any(each.contour.is_xor for each in closed)
    # On a resampled scan, a contour's voxels can reach into the slices that were made up.
    is_whole = segment.is_unedited and series.is_resampled_on(grid)
    if is_whole:
        every = [contour for contours in by_slice.values() for contour in contours]
        is_whole = enclosed_by([every], grid, series, Origin.THIS_SERIES)[0].masks == segment.slices
    kept = {}
    for n, contours in by_slice.items():
        lines = [flattened(grid.from_space(each.points), Axis.K) for each in contours]
        distinct, plane = without_repeats(lines), SliceIndex(Axis.K, round(heights[n]))
        enclosed = _pixels_of([lines[m] for m in distinct], plane, segment, grid, is_xor)
        if is_whole or enclosed == segment.slices.get(plane, EMPTY):
            kept[n] = [contours[m] for m in distinct]
    return kept


def _pixels_of(
    lines: list[Float64Array], plane: SliceIndex, segment: Segment, grid: Grid, is_xor: bool
) -> SliceMask:
    """They are known already if these very lines were filled there on arrival."""
    imported = segment.structure.imported
    known = imported.outlines.get(plane, []) if imported else []
    if imported and len(known) == len(lines) and all(map(np.array_equal, known, lines)):
        return imported.masks.get(plane, EMPTY)
    return SliceMask.of(filled(lines, grid.slice_shape(Axis.K), is_xor))


def _slice_of(contour: Contour, grid: Grid, heights: Float64Array) -> int | None:
    own = grid.from_space(contour.points)[:, 2]
    n = int(np.abs(heights - own[0]).argmin())
    room = min(ON_SLICE, ROUNDING_MM / grid.step(Axis.K))
    return n if np.abs(own - heights[n]).max() <= room else None


def _valid(contour: Contour) -> Contour:
    """Some programs spell numbers in more than the 16 characters that DICOM allows."""
    longest = max(map(len, contour.text.split(b"\\")))
    if longest <= LONGEST_NUMBER and not contour.text.translate(None, _NUMERALS):
        return contour
    numbers = (contour.points @ LPS[:3, :3]).ravel().tolist()
    return contour._replace(text="\\".join(map(format_number_as_ds, numbers)).encode())
