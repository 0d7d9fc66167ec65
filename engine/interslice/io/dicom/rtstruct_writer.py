"""Writes structures as an RTSTRUCT, with contours on the slices of their source series."""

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
from interslice.io.dicom.encode import prepare_dataset
from interslice.io.dicom.rtstruct_contours import MAX_NUMBER_LENGTH, SliceContour, choose_contours
from interslice.io.registry import PreparedStructures
from interslice.model.provenance import Contour
from interslice.segmentation import Segment

_STUDY_COMPONENT = "1.2.840.10008.3.1.2.3.1"
_CONTOUR_DATA = Tag("ContourData")


def prepare_structures(
    segments: Sequence[Segment], grid: Grid, series: DicomSeries
) -> PreparedStructures:
    return prepare_dataset(_build_dataset, segments, grid, series)


def _build_dataset(
    segments: Sequence[Segment], names: list[str], grid: Grid, series: DicomSeries
) -> Dataset:
    """Build the data set of an RTSTRUCT. `names` are the segments', made valid for DICOM."""
    data = Dataset()
    data.file_meta = FileMetaDataset()
    # With explicit value representations, a contour could be only 64 kB long.
    data.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    data.SOPClassUID, data.Modality, data.OperatorsName = RTStructureSetStorage, "RTSTRUCT", ""
    references.stamp_as_new_series(data, series)
    references.declare_character_set(data, names)
    data.StructureSetLabel, data.ApprovalStatus = "Interslice", "UNAPPROVED"
    data.StructureSetDate = data.InstanceCreationDate
    data.StructureSetTime = data.InstanceCreationTime
    data.ReferencedFrameOfReferenceSequence = [_describe_source(series)]
    data.StructureSetROISequence, data.ROIContourSequence = [], []
    data.RTROIObservationsSequence = []
    for segment, name in zip(segments, names, strict=True):
        _add_roi(data, segment, name, choose_contours(segment, grid, series), series)
    return data


def _describe_source(series: DicomSeries) -> Dataset:
    """Return the item that names the source's frame of reference, study, series and slices."""
    frame, study, images = Dataset(), Dataset(), Dataset()
    frame.FrameOfReferenceUID = references.get_frame_of_reference(series)
    frame.RTReferencedStudySequence = [study]
    study.ReferencedSOPClassUID = _STUDY_COMPONENT
    study.ReferencedSOPInstanceUID = series.tags.StudyInstanceUID
    study.RTReferencedSeriesSequence = [images]
    images.SeriesInstanceUID = series.tags.SeriesInstanceUID
    images.ContourImageSequence = list(map(references.make_reference_item, series.references))
    return frame


def _add_roi(
    data: Dataset, segment: Segment, name: str, contours: list[SliceContour], series: DicomSeries
) -> None:
    """Add a structure to each of the three lists of an RTSTRUCT."""
    roi, drawing, observation = Dataset(), Dataset(), Dataset()
    imported = segment.structure.provenance
    kept_tags = (
        imported.tags if imported and "ROIGenerationAlgorithm" in imported.tags else Dataset()
    )
    kept_tags = _with_valid_numbers(kept_tags)
    roi.ROINumber = drawing.ReferencedROINumber = segment.label
    roi.ReferencedFrameOfReferenceUID = data.FrameOfReferenceUID
    roi.ROIName = name
    roi.ROIGenerationAlgorithm = "SEMIAUTOMATIC"
    if kept_tags and segment.is_unedited:
        roi.ROIGenerationAlgorithm = kept_tags.ROIGenerationAlgorithm
    drawing.ROIDisplayColor = list(segment.colour)
    if contours:
        drawing.ContourSequence = [
            _make_contour_item(contour, n, series) for n, contour in contours
        ]
    observation.ObservationNumber = observation.ReferencedROINumber = segment.label
    observation.RTROIInterpretedType = observation.ROIInterpreter = ""
    observation.update(
        {
            element.tag: element
            for element in kept_tags
            if element.keyword != "ROIGenerationAlgorithm"
        }
    )
    data.StructureSetROISequence.append(roi)
    data.ROIContourSequence.append(drawing)
    data.RTROIObservationsSequence.append(observation)


def _make_contour_item(contour: Contour, on_slice: int | None, series: DicomSeries) -> Dataset:
    item = Dataset()
    if on_slice is not None:
        item.ContourImageSequence = [references.make_reference_item(series.references[on_slice])]
    item.ContourGeometricType, item.NumberOfContourPoints = contour.kind, len(contour.points)
    # Left raw, the points are written as they are spelt, and many times faster.
    text = contour.text + b" " if len(contour.text) % 2 else contour.text
    item[_CONTOUR_DATA] = RawDataElement(_CONTOUR_DATA, "DS", len(text), text, 0, True, True)
    item.set_original_encoding(True, True, item._character_set)
    return item


def _with_valid_numbers(tags: Dataset) -> Dataset:
    """Return a copy of some tags in which numbers that are too long for DICOM are shortened."""
    valid = copy.deepcopy(tags)
    for element in valid.iterall():
        if isinstance(element.value, DSfloat) and len(str(element.value)) > MAX_NUMBER_LENGTH:
            element.value = format_number_as_ds(float(element.value))
    return valid
