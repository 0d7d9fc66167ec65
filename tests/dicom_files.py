"""Writes small DICOM series, with marker strings where a patient's identity would be."""

import numpy as np
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

MARKER = "PRIVATEMARKER"
AXIAL = (1, 0, 0, 0, 1, 0)


def make_series(voxels, orientation=AXIAL, spacing=(0.7, 0.9, 2.5), origin=(-20, 35, 110)):
    across, down = np.reshape(orientation, (2, 3))
    series, slices = generate_uid(), []
    for k, pixels in enumerate(voxels):
        data = Dataset()
        data.file_meta = FileMetaDataset()
        data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        data.SOPClassUID, data.SeriesInstanceUID, data.Modality = CTImageStorage, series, "CT"
        data.PatientName = data.PatientID = data.SeriesDescription = MARKER
        data.set_pixel_data(pixels.astype(np.int16), "MONOCHROME2", 16)
        data.ImageOrientationPatient = [round(float(each), 8) for each in orientation]
        position = origin + k * spacing[2] * np.cross(across, down)
        data.ImagePositionPatient = position.round(4).tolist()
        data.PixelSpacing = [spacing[1], spacing[0]]
        data.RescaleSlope, data.RescaleIntercept = 1, 0
        slices.append(data)
    return slices


def write_series(slices, folder, prefix="im"):
    """File names are shuffled and have no ending, so only positions can give the order."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{prefix}{n}" for n in np.random.default_rng(0).permutation(len(slices))]
    for data, path in zip(slices, paths, strict=True):
        data.save_as(path, enforce_file_format=True)
    return paths
