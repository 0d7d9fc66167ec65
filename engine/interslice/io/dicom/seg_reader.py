"""Reads a DICOM SEG: binary, fractional or a label map."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from highdicom.color import CIELabColor
from numpy.typing import NDArray
from pydicom import Dataset

from interslice._typing import BoolArray
from interslice.curves.pixel_edges import edge_outlines
from interslice.errors import InputError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import LPS, Axis, Grid
from interslice.image.volume import check_size
from interslice.io.builder import SegmentationBuilder, check_count
from interslice.io.dicom import references
from interslice.io.dicom.contour_voxels import enclosed_by
from interslice.io.dicom.files import File, Frame
from interslice.io.dicom.parsing import items_in, text_of, whole_number
from interslice.io.dicom.seg_frames import (
    are_slices_of,
    corner_on,
    own_grid,
    placed_frames,
    sources_of,
)
from interslice.io.dicom.seg_writer import LABEL_PREFIX, PROPERTIES
from interslice.io.dicom.slice_coverage import Origin, lie_on
from interslice.masks.placement import shares_voxels
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, union
from interslice.model.provenance import Contour, Provenance

_Drawn = list[tuple[Frame, SliceMask]]


def read(file: File, grid: Grid | None, series: DicomSeries | None) -> SegmentationBuilder:
    """Without the image's `grid`, it lies on one made of its own frames."""
    data = file.header
    named = items_in(data, "ReferencedSeriesSequence")
    named += items_in(data, "ReferencedSeriesSequence", "ReferencedInstanceSequence")
    origin = references.origin_of(series, named + sources_of(file.frames[0]))
    if origin is not Origin.THIS_SERIES and references.is_another_frame(
        series, data.get("FrameOfReferenceUID")
    ):
        raise InputError(references.ANOTHER_SCAN)
    check_size(file.frames[0].size)
    frames = placed_frames(file, series)
    segments = {
        whole_number(e.get("SegmentNumber")) or 0: e for e in items_in(data, "SegmentSequence")
    }
    drawn, notes = _drawn(file, frames, list(segments))
    numbers = [n for n in {**segments, **drawn} if n]
    check_count(len(numbers))
    found, every = _placed([drawn.get(n, []) for n in numbers], frames, grid, series, origin)
    found.notes += notes
    for number, masks in zip(numbers, every, strict=True):
        _add(found, number, segments.get(number, Dataset()), masks)
    return found


def _add(found: SegmentationBuilder, number: int, segment: Dataset, masks: MaskStack) -> None:
    tags = Dataset({each.tag: each for each in segment if each.keyword in PROPERTIES})
    tags.decode()
    lab = segment.get("RecommendedDisplayCIELabValue")
    colour = CIELabColor.from_dicom_value(lab).to_rgb(clip=True) if np.shape(lab) == (3,) else None
    stated = text_of(segment.get("SegmentDescription"))
    is_ours = stated.startswith(LABEL_PREFIX) and stated[len(LABEL_PREFIX) :].isdecimal()
    label = int(stated[len(LABEL_PREFIX) :]) if is_ours else number
    found.add(label, text_of(segment.get("SegmentLabel")), colour, masks, Provenance(masks, tags))


def _placed(
    drawn: list[_Drawn],
    frames: list[Frame],
    grid: Grid | None,
    series: DicomSeries | None,
    origin: Origin,
) -> tuple[SegmentationBuilder, list[MaskStack]]:
    is_own = False
    if grid and series and origin is not Origin.ANOTHER_SERIES:
        heights = np.unique([corner_on(frame, grid)[2].round(2) for frame in frames])
        is_own = lie_on(heights, series.heights(grid))
        if not series.is_resampled_on(grid) and are_slices_of(frames, grid):
            return SegmentationBuilder(grid), [_stacked(each, grid) for each in drawn]
        is_own &= frames[0].size == (series.tags.Rows, series.tags.Columns)
    own = own_grid(frames)
    if own and (grid is None or (not is_own and shares_voxels(own, grid))):
        found = SegmentationBuilder(grid or own)
        return found, [found.moved(_stacked(each, own), own) for each in drawn]
    if grid is None:
        raise InputError(
            "Its frames lie on no regular grid. Give the DICOM series that it was made on."
        )
    thickness = own.step(Axis.K) if own and not is_own else None
    contours = [list(_outlines(each)) for each in drawn]
    every = enclosed_by(contours, grid, series, Origin.THIS_SERIES if is_own else origin, thickness)
    found = SegmentationBuilder(
        grid, is_resampled=not is_own, is_clipped=any(e.is_clipped for e in every)
    )
    return found, [each.masks for each in every]


def _drawn(
    file: File, frames: list[Frame], listed: list[int]
) -> tuple[dict[int, _Drawn], list[str]]:
    """The frames of each segment by its number, and notes."""

    def gathered(least: int) -> tuple[dict[int, _Drawn], float]:
        drawn: dict[int, _Drawn] = defaultdict(list)
        peak = 0.0
        for frame, stored in zip(frames, file.stored(range(len(frames))), strict=True):
            if stored.ndim != 2:
                raise InputError("Its frames are in colour, so they are no segmentation.")
            peak = max(peak, float(stored.max()))
            for number, pixels in _segments_in(frame, stored, least, listed):
                if (mask := SliceMask.of(pixels)).area:
                    drawn[number].append((frame, mask))
        return drawn, peak

    if file.header.get("SegmentationType") != "FRACTIONAL":
        return gathered(1)[0], []
    drawn, peak = gathered(math.ceil((frames[0].length("MaximumFractionalValue") or 255) / 2))
    if peak == 1:  # A mask of 0 and 1, saved as if it held fractions.
        return gathered(1)[0], []
    return drawn, ["It holds fractions. Voxels of one half or more are taken as inside."]


def _segments_in(
    frame: Frame, stored: NDArray[Any], least: int, listed: list[int]
) -> Iterator[tuple[int, BoolArray]]:
    if frame.file.header.get("SegmentationType") == "LABELMAP":
        yield from ((n, stored == n) for n in np.unique(stored).tolist() if n)
    elif frame.has("ReferencedSegmentNumber"):
        yield int(frame.number("ReferencedSegmentNumber")), stored >= least
    elif len(listed) == 1:
        yield listed[0], stored >= least
    else:
        raise InputError("Its frames do not say which segment they belong to.")


def _stacked(drawn: _Drawn, grid: Grid) -> MaskStack:
    masks: dict[SliceIndex, SliceMask] = {}
    for frame, mask in drawn:
        plane = SliceIndex(Axis.K, round(corner_on(frame, grid)[2]))
        masks.update(union({plane: masks[plane]} if plane in masks else {}, {plane: mask}))
    return masks


def _outlines(drawn: _Drawn) -> Iterator[Contour]:
    """Along the pixels' edges, so that they can be placed as an RTSTRUCT's contours are."""
    for frame, mask in drawn:
        own = Grid((1, *frame.size), LPS @ frame.affine(1))
        for line in edge_outlines(mask):
            yield Contour("CLOSED_PLANAR", b"", own.to_space(np.insert(line, 2, 0, axis=1)))
