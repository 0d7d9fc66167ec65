"""Writes structures as contours on the slices of their source series."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.dataset import FileMetaDataset
from pydicom.tag import Tag
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage

from interslice.grid import Axis, Doubles, Grid
from interslice.imported import Contour
from interslice.io.dicom import identity
from interslice.io.dicom.slabs import ON_SLICE
from interslice.io.entry import LPS
from interslice.planes import Plane
from interslice.segmentation import Segment
from interslice.series import Series
from interslice.voxel_edges import edge_outlines

_STUDY_COMPONENT = "1.2.840.10008.3.1.2.3.1"
_CONTOUR_DATA = Tag("ContourData")
_Placed = tuple[int | None, Contour]
"""A contour, and the number of the source slice that it lies on, if any."""


def build(segments: Sequence[Segment], grid: Grid, series: Series) -> Dataset:
    data = Dataset()
    data.file_meta = FileMetaDataset()
    # With explicit value representations, a contour could be only 64 kB long.
    data.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    data.SOPClassUID, data.Modality, data.OperatorsName = RTStructureSetStorage, "RTSTRUCT", ""
    identity.stamp(data, series)
    identity.declare_characters(data, [each.name for each in segments])
    data.StructureSetLabel, data.ApprovalStatus = "Interslice", "UNAPPROVED"
    data.StructureSetDate = data.InstanceCreationDate
    data.StructureSetTime = data.InstanceCreationTime
    data.ReferencedFrameOfReferenceSequence = [_source(series)]
    data.StructureSetROISequence, data.ROIContourSequence = [], []
    data.RTROIObservationsSequence = []
    heights = series.heights(grid)
    for segment in segments:
        _add(data, segment, list(_contours(segment, grid, heights)), series)
    return data


def _source(series: Series) -> Dataset:
    frame, study, images = Dataset(), Dataset(), Dataset()
    frame.FrameOfReferenceUID = identity.frame_of_reference(series)
    frame.RTReferencedStudySequence = [study]
    study.ReferencedSOPClassUID = _STUDY_COMPONENT
    study.ReferencedSOPInstanceUID = series.tags.StudyInstanceUID
    study.RTReferencedSeriesSequence = [images]
    images.SeriesInstanceUID = series.tags.SeriesInstanceUID
    images.ContourImageSequence = list(map(identity.referring_to, series.references))
    return frame


def _add(data: Dataset, segment: Segment, contours: list[_Placed], series: Series) -> None:
    roi, drawing, observation = Dataset(), Dataset(), Dataset()
    imported = segment.structure.imported
    brought = imported.tags if imported and "ROIGenerationAlgorithm" in imported.tags else Dataset()
    roi.ROINumber = drawing.ReferencedROINumber = segment.label
    roi.ReferencedFrameOfReferenceUID = data.FrameOfReferenceUID
    roi.ROIName = identity.long_string(segment.name)
    is_as_brought = brought and segment.is_unedited
    roi.ROIGenerationAlgorithm = (
        brought.ROIGenerationAlgorithm if is_as_brought else "SEMIAUTOMATIC"
    )
    drawing.ROIDisplayColor = list(segment.colour)
    if contours:
        drawing.ContourSequence = [_item(contour, n, series) for n, contour in contours]
    observation.ObservationNumber = observation.ReferencedROINumber = segment.label
    observation.RTROIInterpretedType = observation.ROIInterpreter = ""
    observation.update({e.tag: e for e in brought if e.keyword != "ROIGenerationAlgorithm"})
    data.StructureSetROISequence.append(roi)
    data.ROIContourSequence.append(drawing)
    data.RTROIObservationsSequence.append(observation)


def _item(contour: Contour, on_slice: int | None, series: Series) -> Dataset:
    item = Dataset()
    if on_slice is not None:
        item.ContourImageSequence = [identity.referring_to(series.references[on_slice])]
    item.ContourGeometricType, item.NumberOfContourPoints = contour.kind, len(contour.points)
    # Left raw, the points are written as they are spelt, and many times sooner.
    text = contour.text + b" " * (len(contour.text) % 2)
    item[_CONTOUR_DATA] = RawDataElement(_CONTOUR_DATA, "DS", len(text), text, 0, True, True)
    item.set_original_encoding(True, True, item._character_set)
    return item


def _contours(segment: Segment, grid: Grid, heights: Doubles) -> Iterator[_Placed]:
    """Those that it came with, on every slice that has not changed since."""
    imported, masks = segment.structure.imported, segment.slices
    brought = (
        [(_slice_of(each, grid, heights), each) for each in imported.contours] if imported else []
    )
    if brought and segment.is_unedited:
        yield from brought
        return
    reusable: dict[int | None, list[Contour]] = defaultdict(list)
    # DICOM allows no other kind of contour beside those that are marked as exclusive.
    for n, contour in brought:
        if contour.kind == "CLOSED_PLANAR":
            reusable[n].append(contour)
    for n, height in enumerate(heights.tolist()):
        plane = Plane(Axis.K, round(height))
        if imported and reusable[n] and masks.get(plane) == imported.masks.get(plane):
            yield from ((n, contour) for contour in reusable[n])
        elif plane in masks:
            for line in edge_outlines(masks[plane]):
                yield n, _spelt(grid.to_space(np.insert(line, 2, height, axis=1)))


def _slice_of(contour: Contour, grid: Grid, heights: Doubles) -> int | None:
    own = grid.from_space(contour.points)[:, 2]
    n = int(np.abs(heights - own[0]).argmin())
    return n if np.abs(own - heights[n]).max() <= ON_SLICE else None


def _spelt(points: Doubles) -> Contour:
    text = "\\".join(map(str, (points @ LPS[:3, :3]).round(4).ravel().tolist()))
    return Contour("CLOSED_PLANAR", text.encode(), points)
