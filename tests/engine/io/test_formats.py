"""What every format of volume must do, judged by SimpleITK, and what is particular to each."""

import errno
import os
import resource
import shutil

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import interslice
from interslice import DamagedFileError, InputError, OutputError, Volume
from interslice.io.registry import WRITE, Ability, list_written_suffixes
from landmarks import AXIS_ORDERS, BALLS, assert_in_place, grid_of, labels_on, random_grid
from peers import lps_points

VOLUME_SUFFIXES = list_written_suffixes(Ability.WRITE_VOLUME)
PLACED = [".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"]
TYPES = [np.uint8, np.int8, np.int16, np.uint16, np.int32, np.uint32, np.float32, np.float64]
DATA = np.random.default_rng(0).integers(0, 120, (12, 10, 7)).astype(np.uint8)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Müller 肺").mkdir()
    return tmp_path / "Müller 肺"


@pytest.mark.parametrize("ending", PLACED)
@pytest.mark.parametrize("seed", range(8))
def test_we_read_what_simpleitk_writes(folder, ending, seed):
    grid, image = random_grid(seed), sitk.GetImageFromArray(DATA.astype(TYPES[seed]))
    lps = grid.affine[:3] * [[-1], [-1], [1]]
    image.SetSpacing(grid.spacing)
    image.SetDirection((lps[:, :3] / grid.spacing).ravel().tolist())
    image.SetOrigin(lps[:, 3].tolist())
    sitk.WriteImage(image, folder / f"scan 1{ending}", useCompression=seed % 2 == 0)
    path = (folder / f"scan 1{ending}").rename(folder / f"scan 1{ending.upper()}")
    volume = interslice.load(path)
    assert_array_equal(volume, DATA)
    assert_allclose(volume.affine, grid.affine, atol=1e-4)
    assert (volume.voxels.dtype, volume.notes) == (TYPES[seed], ())
    assert volume.voxels.flags.writeable


@given(st.integers(0, 10**6), st.sampled_from([".nii", ".nii.gz", ".nrrd", ".seg.nrrd"]))
def test_simpleitk_finds_our_labels_where_they_are_in_the_patient(tmp_path_factory, seed, ending):
    labels, path = labels_on(random_grid(seed)), tmp_path_factory.mktemp("a") / f"a{ending}"
    interslice.export(labels, path)
    image = sitk.ReadImage(path)
    assert_array_equal(sitk.GetArrayFromImage(image), labels)
    for label in BALLS:
        assert_in_place(lps_points(image, labels.voxels == label), label)


@pytest.mark.parametrize("ending", VOLUME_SUFFIXES)
@pytest.mark.parametrize("dtype", TYPES)
def test_a_volume_comes_back_whole(folder, ending, dtype):
    volume = Volume(DATA[..., :3].astype(dtype), grid=grid_of(AXIS_ORDERS[29], size=(3, 10, 12)))
    interslice.save(volume, folder / f"A{ending.upper()}")
    back = interslice.load(folder / f"A{ending.upper()}")
    assert_array_equal(back, volume, strict=True)
    assert_allclose(back.affine, volume.affine, atol=1e-5)
    assert not back.notes


@pytest.mark.parametrize("ending", [*PLACED, ".tif"])
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6, 0.97])
def test_a_file_that_is_cut_short_is_named(tmp_path, ending, compressed, kept):
    path = tmp_path / f"a{ending}"
    sitk.WriteImage(sitk.GetImageFromArray(np.tile(DATA, (1, 4, 4))), path, compressed)
    largest = max(tmp_path.iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[: int(kept * largest.stat().st_size)])
    with pytest.raises(DamagedFileError, match=f"a{ending}: .*cut short"):
        interslice.load(path)


@pytest.mark.parametrize("ending", [*PLACED, ".tif", ".png", ".dcm", ".zip"])
def test_a_foreign_file_is_named(tmp_path, ending):
    (tmp_path / f"a{ending}").write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(InputError, match=f"a{ending}: .*(not a|damaged)"):
        interslice.load(tmp_path / f"a{ending}")


@pytest.mark.parametrize(("side", "cause"), [(30000, "past the limit"), (1200, "cut short")])
@pytest.mark.parametrize("ending", [".nii", ".nrrd", ".mha"])
def test_a_header_that_lies_takes_no_memory(tmp_path, ending, side, cause):
    def resident():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    nifti, sizes = nib.Nifti1Header(), f"{side} " * 3
    nifti.set_data_shape([side] * 3)
    headers = {
        ".nii": nifti.binaryblock,
        ".nrrd": f"NRRD0004\ntype: float\ndimension: 3\nsizes: {sizes}\nendian: little\n"
        "encoding: raw\n\n".encode(),
        ".mha": f"DimSize = {sizes}\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n".encode(),
    }
    (tmp_path / f"a{ending}").write_bytes(headers[ending] + bytes(100))
    before = resident()
    with pytest.raises(InputError, match=cause):
        interslice.load(tmp_path / f"a{ending}")
    assert resident() - before < 10**8


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha", ".tif"])
def test_time_points_can_be_picked(tmp_path, ending):
    path, series = tmp_path / f"a{ending}", np.array([DATA, DATA + 1, DATA + 2])
    if ending == ".tif":
        tifffile.imwrite(path, series, imagej=True, metadata={"axes": "TZYX"})
    else:
        sitk.WriteImage(sitk.GetImageFromArray(series, isVector=False), path)
    with pytest.raises(InputError, match="3 volumes"):
        interslice.load(path)
    assert_array_equal(interslice.load(path, pick=2), DATA + 1)


@pytest.mark.parametrize("ending", [".nii", ".mha", ".nrrd", ".tif"])
def test_colour_is_read_as_grey(tmp_path, ending):
    path, colours = tmp_path / f"a{ending}", np.stack([DATA, DATA + 3, DATA + 6], axis=-1)
    if ending == ".nii":
        rgb = colours.view([(channel, "u1") for channel in "RGB"])[..., 0]
        nib.save(nib.Nifti1Image(rgb.T, np.eye(4)), path)
    elif ending == ".nrrd":
        nrrd.write(str(path), colours.T, {"kinds": ["RGB-color", *["domain"] * 3]})
    else:
        sitk.WriteImage(sitk.GetImageFromArray(colours, isVector=True), path)
    assert_allclose(interslice.load(path), DATA + 3)


@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "ascii"])
@pytest.mark.parametrize(("space", "x"), [("RAS", 1), ("left-anterior-superior", -1)])
def test_nrrd_spaces_units_and_encodings(tmp_path, encoding, space, x):
    header = {"space": space, "space directions": np.diag([700, 900, 2500]), "encoding": encoding}
    header |= {"space origin": [1000, 2000, 3000], "space units": ["um"] * 3}
    nrrd.write(str(tmp_path / "a.nrrd"), DATA.T.astype(">i2"), header)
    volume = interslice.load(tmp_path / "a.nrrd")
    assert_array_equal(volume, DATA)
    assert_allclose(volume.affine[:3], [[0.7 * x, 0, 0, x], [0, 0.9, 0, 2], [0, 0, 2.5, 3]])


def test_a_detached_header_names_its_missing_voxels_and_spares_present_ones(tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(DATA), tmp_path / "a.mhd")
    (tmp_path / "out.nii").symlink_to(tmp_path / "a.raw")
    with pytest.raises(OutputError, match="is an input"):
        interslice.convert(tmp_path / "a.mhd", tmp_path / "out.nii")
    (tmp_path / "a.raw").unlink()
    with pytest.raises(InputError, match=r"a\.raw, which is missing"):
        interslice.load(tmp_path / "a.mhd")


IMAGEJ = {
    "imagej": True,
    "resolution": (2, 4),
    "metadata": {"unit": "micron", "spacing": 3, "axes": "ZYX"},
}
OME = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 3, "axes": "ZYX"}


@pytest.mark.parametrize("options", [IMAGEJ, {"ome": True, "metadata": OME, "compression": "lzw"}])
def test_a_tiff_gives_its_spacing(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", DATA, **options)
    volume = interslice.load(tmp_path / "a.tif")
    assert_array_equal(volume, DATA)
    assert_allclose(volume.spacing, (5e-4, 2.5e-4, 3e-3))
    assert not volume.notes
    assert not volume.grid.is_oriented


@pytest.mark.parametrize("writer", ["pillow", "page by page"])
def test_a_tiff_with_no_spacing_says_so_or_takes_the_users(tmp_path, writer):
    path, (first, *rest) = tmp_path / "a.tiff", map(Image.fromarray, DATA)
    if writer == "pillow":
        first.save(path, save_all=True, append_images=rest, dpi=(72, 72))
    else:
        for pixels in DATA:
            tifffile.imwrite(path, pixels, append=True)
    assert "1 x 1 x 1 mm is assumed" in interslice.load(path).notes[0]
    volume = interslice.load(path, spacing=(0.7, 0.9, 2.5))
    assert_array_equal(volume, DATA)
    assert (volume.spacing, volume.notes) == ((0.7, 0.9, 2.5), ())


def test_other_programs_read_the_voxels_and_spacing_of_our_tiff(tmp_path):
    labels = labels_on(random_grid(1))
    interslice.export(labels, tmp_path / "a.tif")
    assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "a.tif")), labels)
    with Image.open(tmp_path / "a.tif") as picture:
        assert_allclose([1 / float(picture.tag_v2[n]) for n in (282, 283)], labels.spacing[:2])
        assert f"unit=mm\nspacing={labels.spacing[2]}" in picture.tag_v2[270]


def test_a_scan_that_places_itself_takes_no_spacing(tmp_path):
    interslice.save(Volume(DATA), tmp_path / "a.nii")
    with pytest.raises(InputError, match="its own spacing"):
        interslice.load(tmp_path / "a.nii", spacing=(1, 2, 3))


@pytest.mark.parametrize("pattern", ["{}.png", "Scan 7 z{}_c1.TIF", "s{:03}.bmp"])
@pytest.mark.parametrize("way", ["folder", "zip", "one file"])
def test_numbered_slices_are_stacked_by_number(folder, pattern, way):
    voxels = DATA if "bmp" in pattern else DATA * np.uint16(500)
    for n, pixels in enumerate(voxels):
        Image.fromarray(pixels).save(folder / pattern.format(n + 1))
    Image.fromarray(DATA[0]).save(folder / "overview.png")
    (folder / f"._{pattern.format(1)}").write_text("left by macOS")
    archive = shutil.make_archive(folder.parent / "a", "zip", folder)
    path = {"folder": folder, "zip": archive, "one file": folder / pattern.format(2)}[way]
    assert_array_equal(interslice.load(path, spacing=(1, 1, 2)), voxels, strict=True)


def test_numbered_slices_of_two_channels_a_missing_one_and_an_odd_one(tmp_path):
    for channel in 1, 2:
        for n, pixels in enumerate(DATA + channel):
            Image.fromarray(pixels).save(tmp_path / f"z{n}_c{channel}.png")
    assert_array_equal(interslice.load(tmp_path, pick=2), DATA + 2)
    (tmp_path / "z4_c1.png").unlink()
    with pytest.raises(InputError, match=r"missing between z3_c1\.png and z5_c1\.png"):
        interslice.load(tmp_path, pick=1)
    Image.fromarray(DATA[0].T).save(tmp_path / "z4_c1.png")
    with pytest.raises(InputError, match=r"z4_c1\.png differs in size"):
        interslice.load(tmp_path, pick=1)


@pytest.mark.parametrize("ending", list_written_suffixes(WRITE))
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch, ending):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / f"a{ending}").write_text("older")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OutputError, match="No space left"):
        interslice.export(Volume(DATA > 60), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("older", [path])
