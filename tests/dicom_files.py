"""Writes small DICOM series, with marker strings where a patient's identity would be."""

import copy

import numpy as np
from pydicom import dcmread
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.tag import Tag
from pydicom.uid import CTImageStorage, EnhancedCTImageStorage, ExplicitVRLittleEndian, generate_uid

from landmarks import LPS, labels_at

MARKER, MARKER_DATE = "PRIVATEMARKER", "19310517"
AXIAL = (1, 0, 0, 0, 1, 0)


def make_series(voxels, orientation=AXIAL, spacing=(0.7, 0.9, 2.5), origin=(-20, 35, 110)):
    """Return a CT data set for each slice of `voxels`. `origin` is in LPS."""
    across, down = np.reshape(orientation, (2, 3))
    series, study, frame, slices = generate_uid(), generate_uid(), generate_uid(), []
    for k, pixels in enumerate(voxels):
        data = Dataset()
        data.file_meta = FileMetaDataset()
        data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        data.SOPClassUID, data.SeriesInstanceUID, data.Modality = CTImageStorage, series, "CT"
        data.StudyInstanceUID, data.FrameOfReferenceUID = study, frame
        data.PatientName = data.PatientID = data.SeriesDescription = MARKER
        data.PatientBirthDate = data.StudyDate = MARKER_DATE
        data.set_pixel_data(pixels.astype(np.int16), "MONOCHROME2", 16)
        data.ImageOrientationPatient = [round(float(cosine), 8) for cosine in orientation]
        position = origin + k * spacing[2] * np.cross(across, down)
        data.ImagePositionPatient = position.round(4).tolist()
        data.PixelSpacing = [spacing[1], spacing[0]]
        data.RescaleSlope, data.RescaleIntercept = 1, 0
        slices.append(data)
    return slices


def series_on(grid, heights=None, tilt=0):
    """Return a series whose pixels are the landmarks' labels on a grid.

    `heights` are the positions of its slices along k, and `tilt` is a shear in rows per slice.
    """
    heights = range(grid.shape[0]) if heights is None else heights
    directions = (grid.affine[:3, :2] / grid.spacing[:2]).T * LPS
    spacing = np.round(grid.spacing, 6).tolist()
    series = make_series(np.zeros((len(heights), *grid.shape[1:])), directions.ravel(), spacing)
    j, i = np.indices(grid.shape[1:])
    for data, k in zip(series, heights, strict=True):
        shift = tilt * (k - grid.shape[0] / 2)
        points = grid.to_ras(np.dstack([i, j + shift, np.full(i.shape, k)]))
        data.set_pixel_data(labels_at(points).astype(np.int16), "MONOCHROME2", 16)
        data.ImagePositionPatient = (points[0, 0] * LPS).round(4).tolist()
    return series


def item(**values):
    """Return a data set with these values, by keyword."""
    data = Dataset()
    data.update(values)
    return data


def enhanced(series):
    """Return the same slices as the shuffled frames of one enhanced file."""
    series = [series[n] for n in np.random.default_rng(1).permutation(len(series))]
    data = copy.deepcopy(series[0])
    data.SOPClassUID = EnhancedCTImageStorage
    data.set_pixel_data(np.array([source.pixel_array for source in series]), "MONOCHROME2", 16)

    def groups(source, **keywords):
        return item(
            **{
                name: [item(**{k: source.get(k) for k in wanted})]
                for name, wanted in keywords.items()
            }
        )

    data.SharedFunctionalGroupsSequence = [
        groups(
            data,
            PlaneOrientationSequence=["ImageOrientationPatient"],
            PixelMeasuresSequence=["PixelSpacing"],
        )
    ]
    data.PerFrameFunctionalGroupsSequence = [
        groups(
            source,
            PlanePositionSequence=["ImagePositionPatient"],
            PixelValueTransformationSequence=["RescaleSlope", "RescaleIntercept"],
            FrameContentSequence=["TemporalPositionIndex"],
        )
        for source in series
    ]
    del data.ImagePositionPatient, data.ImageOrientationPatient, data.PixelSpacing
    del data.RescaleSlope, data.RescaleIntercept
    return [data]


def write_series(slices, folder, prefix="im"):
    """Write the slices under shuffled names with no suffix, so only positions give their order."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{prefix}{n}" for n in np.random.default_rng(0).permutation(len(slices))]
    for data, path in zip(slices, paths, strict=True):
        data.save_as(path, enforce_file_format=True)
    return paths


def write_rtstruct(path, series, rois):
    """Write an RTSTRUCT as another program would.

    `rois` maps each name to its contours, each as a geometric type and LPS points.
    """
    first = series[0]
    data = item(
        SOPClassUID="1.2.840.10008.5.1.4.1.1.481.3",
        SOPInstanceUID=generate_uid(),
        Modality="RTSTRUCT",
        PatientName=MARKER,
    )
    frame = first.FrameOfReferenceUID
    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=first.SeriesInstanceUID)])
    data.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
    data.StructureSetROISequence, data.ROIContourSequence = [], []
    data.RTROIObservationsSequence = []
    for n, (name, contours) in enumerate(rois.items(), 2):
        data.StructureSetROISequence.append(
            item(ROINumber=n, ROIName=name, ReferencedFrameOfReferenceUID=frame)
        )
        drawn = [_contour_item(kind, points) for kind, points in contours]
        data.ROIContourSequence.append(
            item(ReferencedROINumber=n, ROIDisplayColor=[250, 10, n], ContourSequence=drawn)
        )
        data.RTROIObservationsSequence.append(
            item(ReferencedROINumber=n, RTROIInterpretedType="GTV")
        )
    data.file_meta = FileMetaDataset()
    data.save_as(path, implicit_vr=True, enforce_file_format=True)
    return path


def _contour_item(kind, points):
    """Its points are left as raw text, which pydicom writes many times faster than numbers."""
    text = "\\".join(f"{number:.3f}" for number in np.ravel(points)).encode()
    padded = text + b" " if len(text) % 2 else text
    contour, tag = item(ContourGeometricType=kind), Tag("ContourData")
    contour[tag] = RawDataElement(tag, "DS", len(padded), padded, 0, True, True)
    contour.set_original_encoding(True, True, "iso8859")
    return contour


def ring(grid, k, radius, x=28, y=22, kind="CLOSED_PLANAR"):
    """Return a circular contour on slice k, with a radius in millimetres."""
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)]) / grid.spacing[:2]
    return kind, grid.to_ras(np.insert(circle + np.array([x + 0.2, y + 0.1]), 2, k, axis=1)) * LPS


def contour_points(path):
    """Return the coordinates of each contour of each structure of an RTSTRUCT."""
    rois = dcmread(path).ROIContourSequence
    return [[list(contour.ContourData) for contour in roi.ContourSequence] for roi in rois]


def all_with(**values):
    """Return a function that gives every slice of a series these tags."""

    def change(series):
        for data in series:
            data.update(values)
        return series

    return change
