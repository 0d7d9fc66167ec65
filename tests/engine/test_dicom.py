import shutil

import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.uid import JPEG2000Lossless, RLELossless, RTStructureSetStorage
from scipy.spatial.transform import Rotation

import interslice
from dicom_files import MARKER, make_series, write_series
from interslice import InputError

VOXELS = np.random.default_rng(0).integers(-1000, 2000, (6, 34, 40))


@pytest.mark.parametrize("seed", range(6))
def test_what_we_write_lies_where_another_reader_puts_the_series(tmp_path, seed):
    random = np.random.default_rng(seed)
    orientation = Rotation.random(random_state=seed).as_matrix()[:2].ravel()
    series = make_series(VOXELS, orientation, random.uniform(0.4, 3, 3).round(3).tolist())
    write_series(series, tmp_path / "scan")
    interslice.save(interslice.load(tmp_path / "scan"), tmp_path / "out.nii")
    theirs = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(tmp_path / "scan"))
    ours = sitk.ReadImage(tmp_path / "out.nii")
    assert_array_equal(sitk.GetArrayFromImage(ours), sitk.GetArrayFromImage(theirs))
    for corner in (0, 0, 0), (39, 0, 0), (0, 33, 0), (39, 33, 5):
        places = [each.TransformIndexToPhysicalPoint(corner) for each in (ours, theirs)]
        assert_allclose(*places, atol=2e-3)
    assert MARKER.encode() not in (tmp_path / "out.nii").read_bytes()


@pytest.mark.parametrize("way", ["folder", "zip", "one file"])
def test_the_series_is_found_among_other_files(tmp_path, way):
    folder = tmp_path / "Müller 肺" / "nested"
    paths = write_series(make_series(VOXELS), folder)
    shutil.copy(paths[2], folder / "copy")
    (folder / "notes.txt").write_text("not DICOM")
    write_series(make_series(VOXELS[:1], (0, 1, 0, 0, 0, -1)), folder, "scout")
    (contours,) = make_series(VOXELS[:1])
    del contours.Rows, contours.Columns, contours.PixelData
    contours.SOPClassUID = RTStructureSetStorage
    write_series([contours], folder, "contours")
    archive = shutil.make_archive(tmp_path / "scan", "zip", folder.parent)
    volume = interslice.load({"folder": folder.parent, "zip": archive, "one file": paths[3]}[way])
    assert_array_equal(volume, VOXELS)
    assert volume.voxels.dtype == np.int16


@pytest.mark.parametrize("syntax", [RLELossless, JPEG2000Lossless])
def test_compressed_pixels(tmp_path, syntax):
    series = make_series(VOXELS)
    for data in series:
        data.compress(syntax)
    write_series(series, tmp_path)
    assert_array_equal(interslice.load(tmp_path), VOXELS)


def test_each_slice_has_its_own_rescale_and_jitter_is_no_gap(tmp_path):
    series = make_series(VOXELS)
    series[2].RescaleSlope, series[4].RescaleSlope, series[5].RescaleIntercept = 0.25, 40, -1024
    series[3].ImagePositionPatient[2] += 0.001
    for data in series:
        data.PhotometricInterpretation = "MONOCHROME1"
        data.SOPInstanceUID = series[0].SOPInstanceUID
    write_series(series, tmp_path)
    wanted = VOXELS * np.reshape([1, 1, 0.25, 1, 40, 1], (6, 1, 1))
    wanted[5] -= 1024
    volume = interslice.load(tmp_path)
    assert_array_equal(volume, wanted)
    assert volume.inverted


def tilted(series):
    for k, data in enumerate(series):
        data.ImagePositionPatient[1] += 0.5 * k
    return series


def second_echo(series):
    echo = make_series(VOXELS)
    for data in echo:
        data.SeriesInstanceUID = series[0].SeriesInstanceUID
    return series + echo


def all_with(**values):
    def change(series):
        for data in series:
            data.update(values)
        return series

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda series: series[:2] + series[3:], "from 2.5 to 5 mm"),
        (tilted, "tilted gantry"),
        (second_echo, "share a position"),
        (lambda series: series + make_series(VOXELS), "2 series"),
        (lambda series: series[:1], "single slice"),
        (lambda series: [], "no DICOM images"),
        (all_with(PixelSpacing=None), "PixelSpacing"),
        (all_with(NumberOfFrames=2), "Multi-frame"),
        (all_with(Rows=60000, Columns=60000), "past the limit"),
    ],
)
def test_what_cannot_be_placed_exactly_is_refused(tmp_path, change, cause):
    write_series(change(make_series(VOXELS)), tmp_path)
    with pytest.raises(InputError, match=cause) as refusal:
        interslice.load(tmp_path)
    assert MARKER not in str(refusal.value)


@pytest.mark.parametrize("length", [140, 200, 330, 450, 600, 700, 760, 1500])
def test_a_last_slice_that_is_cut_short_is_not_dropped_in_silence(tmp_path, length):
    last = write_series(make_series(VOXELS), tmp_path)[-1]
    last.write_bytes(last.read_bytes()[:length])
    with pytest.raises(InputError, match=last.name):
        interslice.load(tmp_path)
