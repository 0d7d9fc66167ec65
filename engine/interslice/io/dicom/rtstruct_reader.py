"""Reads the structures of an RTSTRUCT, and decides which of them belong on an image."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from interslice.errors import InputError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Grid
from interslice.io.builder import SegmentationBuilder, check_count
from interslice.io.dicom import references, slice_coverage
from interslice.io.dicom.contour_voxels import enclosed_by
from interslice.io.dicom.parsing import items_in, text_of, whole_number
from interslice.io.dicom.slice_coverage import Origin
from interslice.model.provenance import Contour, Provenance

_KEPT = ("RTROIInterpretedType", "ROIPhysicalPropertiesSequence", "RTROIIdentificationCodeSequence")
_FRAMES, _IMAGES = "ReferencedFrameOfReferenceSequence", "ContourImageSequence"
_SERIES = "RTReferencedStudySequence", "RTReferencedSeriesSequence"


class _Roi(NamedTuple):
    """What the file's lists say of one structure. `drawings` are all those with its number."""

    number: int
    described: Dataset
    drawings: list[Dataset]
    contours: tuple[Contour, ...]

    @property
    def frame(self) -> str:
        return text_of(self.described.get("ReferencedFrameOfReferenceUID"))

    @property
    def images(self) -> list[Dataset]:
        """One contour of each drawing stands for the rest, whose references are slow to parse."""
        firsts = [e for each in self.drawings for e in items_in(each, "ContourSequence")[:1]]
        return [image for contour in firsts for image in items_in(contour, _IMAGES)]


def read(data: Dataset, grid: Grid, series: DicomSeries | None) -> SegmentationBuilder:
    every, found = _rois(data), SegmentationBuilder(grid)
    rois = [each for each in every if _belongs(each, every, data, grid, series)]
    if every and not rois:
        raise InputError(references.ANOTHER_SCAN)
    for each in every:
        if not any(each is roi for roi in rois):
            found.notes.append(
                f"Structure {each.number} was drawn on another scan, and is left out."
            )
    origin = references.origin_of(series, _named(data) + [e for roi in rois for e in roi.images])
    if series is None and len(items_in(data, _FRAMES, *_SERIES, _IMAGES)) == _slice_count(
        rois, grid
    ):
        origin = Origin.THIS_SERIES  # It lists as many slices as the image has.
    observations = {_number(each): each for each in items_in(data, "RTROIObservationsSequence")}
    for roi, own in zip(
        rois, enclosed_by([e.contours for e in rois], grid, series, origin), strict=True
    ):
        found.is_resampled |= own.is_resampled
        found.is_clipped |= own.is_clipped
        tags = Dataset({e.tag: e for e in observations.get(roi.number, ()) if e.keyword in _KEPT})
        tags.ROIGenerationAlgorithm = text_of(roi.described.get("ROIGenerationAlgorithm")) or None
        tags.decode()
        imported = Provenance(own.masks, tags, roi.contours, own.outlines, own.keys)
        name = text_of(roi.described.get("ROIName"))
        found.add(roi.number, name, _colour(roi), own.masks, imported)
    return found


def _slice_count(rois: list[_Roi], grid: Grid) -> int | None:
    """The image's, along the axis that the contours lie across."""
    first = next((each for roi in rois for each in roi.contours if each.encloses), None)
    return first and grid.shape[::-1][np.ptp(grid.from_space(first.points), axis=0).argmin()]


def _rois(data: Dataset) -> list[_Roi]:
    """Also those that only the list of contours has."""
    by_number: dict[int, list[Dataset]] = defaultdict(list)
    for drawing in items_in(data, "ROIContourSequence"):
        by_number[_number(drawing)].append(drawing)
    listed = [(_number(e, "ROINumber"), e) for e in items_in(data, "StructureSetROISequence")]
    uses = Counter(number for number, _ in listed)
    listed += [(number, Dataset()) for number in by_number if number not in uses]
    check_count(len(listed))
    rois = []
    for number, described in listed:
        # Structures that share a number take its drawings in turn.
        uses[number] -= 1
        count = 1 if uses[number] > 0 else len(by_number[number])
        drawings, by_number[number] = by_number[number][:count], by_number[number][count:]
        items = [item for each in drawings for item in items_in(each, "ContourSequence")]
        contours = tuple(_contour(item, number) for item in items if _text(item))
        rois.append(_Roi(number, described, drawings, contours))
    return rois


def _number(item: Dataset, keyword: str = "ReferencedROINumber") -> int:
    return whole_number(item.get(keyword)) or 0


def _text(item: Dataset) -> bytes:
    """A contour's points, left raw, which is many times quicker than an object for each number."""
    raw = item.get_item("ContourData") if "ContourData" in item else None
    return raw.value.strip(b" \0\\") if raw and isinstance(raw.value, bytes) else b""


def _contour(item: Dataset, number: int) -> Contour:
    kind = text_of(item.get("ContourGeometricType")).strip().upper() or "CLOSED_PLANAR"
    try:
        return Contour.parsed(kind, _text(item))
    except ValueError as error:
        raise InputError(
            f"A contour of structure {number} is cut short or damaged: its points are not "
            "three numbers each."
        ) from error


def _colour(roi: _Roi) -> list[int] | None:
    words = next((text_of(each.get("ROIDisplayColor")).split() for each in roi.drawings), [])
    return list(map(int, words)) if all(map(str.isdecimal, words)) else None


def _named(data: Dataset) -> list[Dataset]:
    """The items that name series and their images, in the whole file or in one of its frames."""
    frames = items_in(data, _FRAMES) if _FRAMES in data else [data]
    named = [each for frame in frames for each in items_in(frame, *_SERIES)]
    return named + [image for each in named for image in items_in(each, _IMAGES)]


def _belongs(
    roi: _Roi, every: list[_Roi], data: Dataset, grid: Grid, series: DicomSeries | None
) -> bool:
    """Anonymisers leave stale frames of reference, so what else the file names can overrule one."""

    def is_own(named: list[Dataset]) -> bool:
        return references.origin_of(series, named) is Origin.THIS_SERIES

    if not series or not references.is_another_frame(series, roi.frame) or is_own(roi.images):
        return True
    frames = {text_of(each.get("FrameOfReferenceUID")): each for each in items_in(data, _FRAMES)}
    if roi.frame in frames:
        return is_own(_named(frames[roi.frame]))
    if not is_own(_named(data)):
        return False
    # Beside structures that have the right frame, it must also lie on this series' slices.
    heights = [grid.from_space(each.points)[:, 2].mean() for each in roi.contours if each.encloses]
    is_alone = all(references.is_another_frame(series, each.frame) for each in every)
    return is_alone or slice_coverage.lie_on(np.unique(np.round(heights, 1)), series.heights(grid))
