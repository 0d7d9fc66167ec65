"""Writes structures as contours on the slices of their source series."""

import copy
from collections.abc import Sequence

from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.dataset import FileMetaDataset
from pydicom.tag import Tag
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage
from pydicom.valuerep import DSfloat, format_number_as_ds

from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Grid
from interslice.io.dicom import references
from interslice.io.dicom.rtstruct_contours import LONGEST_NUMBER, Placed, contours_of
from interslice.model.provenance import Contour
from interslice.segmentation import Segment

_STUDY_COMPONENT = "1.2.840.10008.3.1.2.3.1"
_CONTOUR_DATA = Tag("ContourData")


def build(
    segments: Sequence[Segment], names: list[str], grid: Grid, series: DicomSeries
) -> Dataset:
    data = Dataset()
    data.file_meta = FileMetaDataset()
    # With explicit value representations, a contour could be only 64 kB long.
    data.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    data.SOPClassUID, data.Modality, data.OperatorsName = RTStructureSetStorage, "RTSTRUCT", ""
    references.stamp(data, series)
    references.declare_characters(data, names)
    data.StructureSetLabel, data.ApprovalStatus = "Interslice", "UNAPPROVED"
    data.StructureSetDate = data.InstanceCreationDate
    data.StructureSetTime = data.InstanceCreationTime
    data.ReferencedFrameOfReferenceSequence = [_source(series)]
    data.StructureSetROISequence, data.ROIContourSequence = [], []
    data.RTROIObservationsSequence = []
    for segment, name in zip(segments, names, strict=True):
        _add(data, segment, name, contours_of(segment, grid, series), series)
    return data


def _source(series: DicomSeries) -> Dataset:
    frame, study, images = Dataset(), Dataset(), Dataset()
    frame.FrameOfReferenceUID = references.frame_of_reference(series)
    frame.RTReferencedStudySequence = [study]
    study.ReferencedSOPClassUID = _STUDY_COMPONENT
    study.ReferencedSOPInstanceUID = series.tags.StudyInstanceUID
    study.RTReferencedSeriesSequence = [images]
    images.SeriesInstanceUID = series.tags.SeriesInstanceUID
    images.ContourImageSequence = list(map(references.referring_to, series.references))
    return frame


def _add(
    data: Dataset, segment: Segment, name: str, contours: list[Placed], series: DicomSeries
) -> None:
    roi, drawing, observation = Dataset(), Dataset(), Dataset()
    imported = segment.structure.imported
    brought = imported.tags if imported and "ROIGenerationAlgorithm" in imported.tags else Dataset()
    brought = _with_valid_numbers(brought)
    roi.ROINumber = drawing.ReferencedROINumber = segment.label
    roi.ReferencedFrameOfReferenceUID = data.FrameOfReferenceUID
    roi.ROIName = name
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


def _item(contour: Contour, on_slice: int | None, series: DicomSeries) -> Dataset:
    item = Dataset()
    if on_slice is not None:
        item.ContourImageSequence = [references.referring_to(series.references[on_slice])]
    item.ContourGeometricType, item.NumberOfContourPoints = contour.kind, len(contour.points)
    # Left raw, the points are written as they are spelt, and many times sooner.
    text = contour.text + b" " * (len(contour.text) % 2)
    item[_CONTOUR_DATA] = RawDataElement(_CONTOUR_DATA, "DS", len(text), text, 0, True, True)
    item.set_original_encoding(True, True, item._character_set)
    return item


def _with_valid_numbers(tags: Dataset) -> Dataset:
    valid = copy.deepcopy(tags)
    for element in valid.iterall():
        if isinstance(element.value, DSfloat) and len(str(element.value)) > LONGEST_NUMBER:
            element.value = format_number_as_ds(float(element.value))
    return valid
