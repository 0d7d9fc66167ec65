"""Writes structures as a binary DICOM SEG on the slices of their source series."""

import copy
import math
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import highdicom
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.sr.coding import Code
from pydicom.uid import CTImageStorage, generate_uid
from pydicom.valuerep import format_number_as_ds

from interslice.image.box import Box
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import LPS, Axis, Grid
from interslice.io.dicom import references
from interslice.masks.labelmap import count_shared_voxels
from interslice.masks.stack import SliceIndex
from interslice.segmentation import Segment

LABEL_PREFIX = "Interslice label "
"""Segments must be numbered from 1 with no gap, so each one's description keeps its label."""
PROPERTIES = ("SegmentedPropertyCategoryCodeSequence", "SegmentedPropertyTypeCodeSequence")
_TISSUE = Code("85756007", "SCT", "Tissue")
_ALGORITHM_FAMILY = Code("123101", "DCM", "Neighborhood Analysis")


def build(
    segments: Sequence[Segment], names: list[str], grid: Grid, series: DicomSeries
) -> Dataset:
    stand_ins = _stand_ins(series, grid)
    data = highdicom.seg.Segmentation(
        stand_ins,
        _pixels(segments, grid, series),
        "BINARY",
        [_description(n, names[n - 1], segment) for n, segment in enumerate(segments, 1)],
        generate_uid(None),
        1,
        generate_uid(None),
        1,
        "Interslice",
        "Interslice",
        version("interslice"),
        device_serial_number="0",
        content_label="INTERSLICE",
    )
    _refer_to_the_source(data, stand_ins, series)
    references.stamp(data, series)
    references.declare_characters(data, names)
    return data


def _nearest(place: float) -> int:
    """The pixel of a resampled grid at which a source slice starts."""
    return math.floor(place + 0.499)


def _stand_ins(series: DicomSeries, grid: Grid) -> list[Dataset]:
    """Plain slices in the places of the real ones.

    highdicom refuses sources that lack optional tags, hold faulty ones, or span several
    multi-frame files, and scanners and anonymisers write all of these.
    """
    tags, model = series.tags, Dataset()
    for keyword in references.REQUIRED:
        setattr(model, keyword, "")
    model.StudyDate = model.StudyTime = None
    model.SOPClassUID, model.Modality = CTImageStorage, "CT"
    model.StudyInstanceUID = model.SeriesInstanceUID = model.FrameOfReferenceUID = generate_uid()
    model.Rows, model.Columns = tags.Rows, tags.Columns
    model.ImageOrientationPatient = _decimals(tags.ImageOrientationPatient)
    model.PixelSpacing = _decimals(tags.PixelSpacing)
    thickness = tags.get("SliceThickness")
    is_stated = isinstance(thickness, float) and thickness > 0
    (model.SliceThickness,) = _decimals([thickness if is_stated else grid.step(Axis.K)])
    if tags.get("LossyImageCompression") == "01":
        model.LossyImageCompression = "01"
    slices = []
    for corner in series.corners @ LPS[:3, :3]:
        slices.append(copy.deepcopy(model))
        slices[-1].SOPInstanceUID = generate_uid()
        slices[-1].ImagePositionPatient = _decimals(corner)
    return slices


def _decimals(numbers: Any) -> list[str]:
    return [format_number_as_ds(float(each)) for each in numbers]


def _pixels(segments: Sequence[Segment], grid: Grid, series: DicomSeries) -> NDArray[Any]:
    """Segment numbers, or a last axis of segments where they overlap."""
    rows, columns = series.tags.Rows, series.tags.Columns
    every = [segment.slices for segment in segments]
    overlap = count_shared_voxels(every) > 0
    shape = len(every) if overlap else 1, len(series.references), rows, columns
    pixels = np.zeros(shape, np.uint8 if overlap else np.min_scalar_type(len(every)))
    for n, (i, j, k) in enumerate(grid.from_space(series.corners).tolist()):
        plane = SliceIndex(Axis.K, round(k))
        for number, masks in enumerate(every):
            if plane in masks:
                whole = masks[plane].within(Box.whole(grid.shape[1:]))
                inside = whole[_nearest(j) :, _nearest(i) :][:rows, :columns]
                pixels[number if overlap else 0, n][inside] = 1 if overlap else number + 1
    return np.moveaxis(pixels, 0, -1) if overlap else pixels[0]


def _description(number: int, name: str, segment: Segment) -> highdicom.seg.SegmentDescription:
    description = highdicom.seg.SegmentDescription(
        number,
        name,
        _TISSUE,
        _TISSUE,
        "SEMIAUTOMATIC",
        highdicom.AlgorithmIdentificationSequence(
            "Interslice", _ALGORITHM_FAMILY, version("interslice")
        ),
        display_color=highdicom.color.CIELabColor.from_rgb(*segment.colour),
    )
    description.SegmentDescription = f"{LABEL_PREFIX}{segment.label}"
    if imported := segment.structure.imported:
        description.update({e.tag: e for e in imported.tags if e.keyword in PROPERTIES})
    return description


def _refer_to_the_source(data: Dataset, stand_ins: list[Dataset], series: DicomSeries) -> None:
    uids = (each.SOPInstanceUID for each in stand_ins)
    real = dict(zip(uids, series.references, strict=True))
    for frame in data.PerFrameFunctionalGroupsSequence:
        for source in frame.DerivationImageSequence[0].SourceImageSequence:
            # Frames on one slice share their item, which may have been put right already.
            if reference := real.get(source.ReferencedSOPInstanceUID):
                source.update(references.referring_to(reference))
    files = dict.fromkeys(each._replace(frame=None) for each in series.references)
    data.SourceImageSequence = list(map(references.referring_to, files))
    (named,) = data.ReferencedSeriesSequence
    named.SeriesInstanceUID = series.tags.SeriesInstanceUID
    named.ReferencedInstanceSequence = list(map(references.referring_to, files))
