"""TIFF stacks, with the spacing and the calibration that ImageJ and OME give."""

import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import interslice
from interslice import InputError
from landmarks import labels_on, random_grid

DATA = np.random.default_rng(0).integers(0, 120, (12, 10, 7)).astype(np.uint8)
IMAGEJ = {
    "imagej": True,
    "resolution": (2, 4),
    "metadata": {"unit": "micron", "spacing": 3, "axes": "ZYX"},
}
OME = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 3, "axes": "ZYX"}
VALUES = np.random.default_rng(0).integers(0, 120, (6, 10, 7)).astype(np.uint16)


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


def load_imagej(path, voxels=VALUES, **fields):
    """Write a TIFF as ImageJ would, with these fields in its description, and read it."""
    tifffile.imwrite(
        path, voxels, imagej=True, resolution=(2, 4), metadata={"axes": "ZYX"} | fields
    )
    return interslice.load(path)


def test_each_series_of_an_ome_tiff_has_its_own_spacing(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as file:
        for size, unit in (10, "µm"), (50, "nm"):
            fields = {f"PhysicalSize{axis}": size for axis in "XYZ"}
            file.write(VALUES, metadata={"axes": "ZYX", "PhysicalSizeZUnit": unit} | fields)
    assert_allclose(
        [entry.spacing for entry in interslice.info(path)], [[0.01] * 3, [0.05, 0.05, 5e-5]]
    )


@pytest.mark.parametrize(
    ("calibration", "wanted"),
    [
        ({"cf": 0, "c0": -32768, "c1": 1}, VALUES - 32768.0),
        ({"cf": 0, "c0": 0.5, "c1": 0.25}, 0.5 + VALUES / 4),
        ({"cf": 1, "c0": 1, "c1": 2, "c2": 3}, 1 + 2 * VALUES + 3.0 * VALUES**2),
        ({"cf": 4, "c0": 2, "c1": 0.01}, 2 * np.exp(VALUES / 100)),
    ],
)
def test_the_calibration_of_imagej_is_applied_to_stacks_and_slices(tmp_path, calibration, wanted):
    assert_allclose(load_imagej(tmp_path / "a.tif", **calibration), wanted, 1e-6)
    for k, pixels in enumerate(VALUES):
        tifffile.imwrite(tmp_path / f"s{k}.tif", pixels, imagej=True, metadata=calibration)
    assert_allclose(interslice.load(tmp_path / "s0.tif"), wanted, 1e-6)


def test_pages_of_different_kinds_are_named_and_thumbnails_do_no_harm(tmp_path):
    for k, pixels in enumerate(VALUES):
        with tifffile.TiffWriter(tmp_path / f"s{k}.tif") as file:
            file.write(pixels)
            file.write(pixels[::2, ::2], subfiletype=int(k > 0))
    assert_array_equal(interslice.load(tmp_path / "s1.tif"), VALUES)
    with pytest.raises(InputError, match="pages differ"):
        interslice.load(tmp_path / "s0.tif")
