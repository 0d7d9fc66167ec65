"""The encodings and the types of DICOM pixels, in scans and in SEGs."""

import zlib

import imagecodecs
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.encaps import encapsulate
from pydicom.uid import (
    DeflatedExplicitVRLittleEndian,
    ExplicitVRBigEndian,
    JPEG2000Lossless,
    JPEGLosslessSV1,
    JPEGLSLossless,
    RLELossless,
    generate_uid,
)

import interslice
from dicom_files import all_with, enhanced, item, make_series, write_series
from interslice import DamagedFileError, ImageRequiredError, InputError, Volume

VOXELS = np.random.default_rng(0).integers(-1000, 2000, (6, 34, 40))
NOISE = np.random.default_rng(0).integers(0, 9, (40, 8, 10))


@pytest.mark.parametrize("syntax", [RLELossless, JPEG2000Lossless, JPEGLSLossless])
def test_compressed_pixels_are_decoded(tmp_path, syntax):
    series = make_series(VOXELS)
    for data in series:
        data.compress(syntax)
    write_series(series, tmp_path)
    assert_array_equal(interslice.load(tmp_path), VOXELS)


def test_lossless_jpeg_is_decoded(tmp_path):
    series = make_series(VOXELS + 1000)
    for data in series:
        pixels = data.pixel_array.astype(np.uint16)
        data.set_pixel_data(pixels, "MONOCHROME2", 16)
        data.PixelData = encapsulate(
            [imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=16)]
        )
        data["PixelData"].is_undefined_length = True
        data.file_meta.TransferSyntaxUID = JPEGLosslessSV1
    write_series(series, tmp_path)
    assert_array_equal(interslice.load(tmp_path), VOXELS + 1000)


@pytest.mark.parametrize("way", ["deflated", "big-endian", "no preamble"])
def test_rarer_encodings_are_read(tmp_path, way):
    for n, data in enumerate(make_series(VOXELS)):
        if way == "no preamble":
            del data.file_meta
            data.save_as(tmp_path / f"{n}", implicit_vr=True)
            continue
        if way == "big-endian":
            data.PixelData = VOXELS[n].astype(">i2").tobytes()
        is_deflated = way == "deflated"
        syntax = DeflatedExplicitVRLittleEndian if is_deflated else ExplicitVRBigEndian
        data.file_meta.TransferSyntaxUID = syntax
        pydicom.dcmwrite(tmp_path / f"{n}", data, enforce_file_format=True)
    assert_array_equal(interslice.load(tmp_path), VOXELS)


@pytest.mark.parametrize(
    ("stored", "slope", "intercept", "kept"),
    [
        (np.uint8([0, 255]), 1, 0, np.uint8),
        (np.uint16([0, 65535]), 1, 0, np.uint16),
        (np.uint16([0, 4095]), 1, -1024, np.int16),
        (np.uint16([0, 65535]), 1, -32768, np.int16),
        (np.uint16([0, 65535]), 1, -1024, np.float32),
        (np.int16([-7, 9]), 0.5, 0, np.float32),
    ],
)
def test_a_scan_keeps_a_small_type_and_every_value(tmp_path, stored, slope, intercept, kept):
    series = all_with(RescaleSlope=slope, RescaleIntercept=intercept)(make_series(VOXELS))
    for data in series:
        data.set_pixel_data(np.tile(stored, (4, 1)), "MONOCHROME2", 8 * stored.itemsize)
    write_series(series, tmp_path)
    voxels = interslice.load(tmp_path).voxels
    assert (voxels.dtype, voxels[3, 0].tolist()) == (
        kept,
        (stored * float(slope) + intercept).tolist(),
    )


def test_colour_is_read_as_grey(tmp_path):
    colours = np.random.default_rng(0).integers(0, 256, (6, 8, 9, 3), np.uint8)
    series = make_series(VOXELS)
    for data, pixels in zip(series, colours, strict=True):
        data.set_pixel_data(pixels, "RGB", 8)
    write_series(series, tmp_path)
    assert_allclose(interslice.load(tmp_path), colours.mean(axis=3), rtol=1e-6)


def write_encoded(data, frames, syntax, path):
    """Write a file of frames that are encoded already.

    pydicom refuses to write a syntax that it does not know, so one of the same length stands in.
    """
    data.PixelData = encapsulate(frames)
    data["PixelData"].VR, data["PixelData"].is_undefined_length = "OB", True
    data.file_meta.TransferSyntaxUID = stand_in = pydicom.uid.JPEG2000Lossless
    data.save_as(path, enforce_file_format=True)
    padded = syntax.encode().ljust(len(stand_in), b"\0")
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), padded))


def deflate(content):
    return zlib.compress(content, wbits=-zlib.MAX_WBITS)


def test_deflated_frames_are_decoded_and_video_is_named(tmp_path):
    (data,) = enhanced(make_series(NOISE[:6] - 4))
    frames = [deflate(pixels.tobytes()) for pixels in data.pixel_array]
    write_encoded(data, frames, "1.2.840.10008.1.2.8.1", tmp_path / "a")
    assert_array_equal(interslice.load(tmp_path), NOISE[:6] - 4)
    for syntax, name in ("1.2.840.10008.1.2.4.95", "JPIP"), ("1.2.3.4", r"syntax 1\.2\.3\.4"):
        write_encoded(data, frames, syntax, tmp_path / "a")
        with pytest.raises(InputError, match=f"encoded as .*{name}.*which cannot be read.$"):
            interslice.load(tmp_path)


def test_jpeg_with_an_odd_scan_header_is_decoded_unless_it_is_cut_short(tmp_path):
    (data,) = enhanced(make_series(NOISE[:6] * 400))
    data.BitsStored, data.HighBit, data.PixelRepresentation = 12, 11, 0
    frames = []
    for pixels in data.pixel_array:
        frame = bytearray(imagecodecs.jpeg8_encode(pixels, level=100, bitspersample=12))
        frame[frame.index(b"\xff\xda") + 8] = 0
        frames.append(bytes(frame))
    write_encoded(data, frames, pydicom.uid.JPEGExtended12Bit, tmp_path / "a")
    assert_allclose(interslice.load(tmp_path), NOISE[:6] * 400, atol=2)
    write_encoded(
        data, [frame[:-40] for frame in frames], pydicom.uid.JPEGExtended12Bit, tmp_path / "a"
    )
    with pytest.raises(DamagedFileError, match="cut short"):
        interslice.load(tmp_path)


@pytest.mark.parametrize(
    "oddity",
    ["fractions of one", "by source", "stale frame", "no segment numbers", "rle", "deflate"],
)
def test_odd_segs_give_the_same_voxels(tmp_path, oddity):
    write_series(make_series(NOISE[:6]), tmp_path / "scan")
    image, path = interslice.load(tmp_path / "scan"), tmp_path / "seg.dcm"
    wanted = (NOISE[:6] > 5) & (np.arange(6) % 3 > 0)[:, None, None]
    interslice.export(Volume(wanted, grid=image.grid), path, image=image, format="seg")
    data = pydicom.dcmread(path)
    packed = [np.packbits(pixels, bitorder="little").tobytes() for pixels in data.pixel_array]
    if oddity == "fractions of one":
        data.PixelData = data.pixel_array.tobytes()
        data.update(item(BitsAllocated=8, BitsStored=8, HighBit=7, MaximumFractionalValue=255))
        data.SegmentationType = "FRACTIONAL"
    elif oddity == "by source":
        del data.SharedFunctionalGroupsSequence, data.FrameOfReferenceUID
    elif oddity == "stale frame":
        data.FrameOfReferenceUID = generate_uid()
    lost = {
        "by source": "PlanePositionSequence",
        "no segment numbers": "SegmentIdentificationSequence",
    }
    for group in (
        *data.PerFrameFunctionalGroupsSequence,
        *data.get("SharedFunctionalGroupsSequence", ()),
    ):
        group.pop(lost.get(oddity, "PatientName"), None)
    data.save_as(path)
    if oddity == "rle":
        start = np.array([1, 64, *[0] * 14], "<u4").tobytes()
        frames = [start + imagecodecs.packbits_encode(bits) for bits in packed]
        write_encoded(data, frames, pydicom.uid.RLELossless, path)
    elif oddity == "deflate":
        write_encoded(data, list(map(deflate, packed)), "1.2.840.10008.1.2.8.1", path)
    labels = interslice.load_labels(path, image)
    assert_array_equal(labels, wanted)
    assert not labels.notes
    if oddity == "by source":
        with pytest.raises(ImageRequiredError, match="needs the DICOM series"):
            interslice.load_labels(path)
