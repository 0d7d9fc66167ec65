"""Units, calibration, missing geometry, colours and NaN, as files really hold them."""

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import interslice
from commands import status
from interslice import InputError, Volume
from interslice.image.grid import Grid
from interslice.io.formats import seg_nrrd
from interslice.io.registry import Ability, list_written_suffixes
from interslice.vessels.segment import place_mask
from landmarks import random_grid

DATA = np.random.default_rng(0).integers(0, 120, (6, 10, 7)).astype(np.uint16)
VOLUME_SUFFIXES = list_written_suffixes(Ability.WRITE_VOLUME)
BLOCK = np.pad(np.ones((2, 4, 3), np.uint8), [(2, 2), (3, 3), (2, 2)])


def imagej(path, voxels=DATA, **fields):
    tifffile.imwrite(
        path, voxels, imagej=True, resolution=(2, 4), metadata={"axes": "ZYX"} | fields
    )
    return interslice.load(path)


@pytest.mark.parametrize(
    ("unit", "millimetres"),
    [
        *[("nanometer", 1e-6), ("Microns", 1e-3), ("micrometres", 1e-3), ("\\u00B5m", 1e-3)],
        *[("\\u212B", 1e-7), ("angstroms", 1e-7), ("pm", 1e-9), ("inches", 25.4), ("cm", 10)],
    ],
)
def test_units_are_understood_however_they_are_spelt(tmp_path, unit, millimetres):
    volume = imagej(tmp_path / "a.tif", unit=unit, spacing=3)
    assert_allclose(volume.spacing, np.multiply((0.5, 0.25, 3), millimetres))
    assert volume.notes == ()


def test_each_axis_has_its_own_unit(tmp_path):
    wanted = 0.5e-3, 0.25, 3e-6
    assert_allclose(
        imagej(tmp_path / "a.tif", unit="um", yunit="mm", zunit="nm", spacing=3).spacing, wanted
    )
    units, steps = ["um", "mm", "nm"], [0.5, 0.25, 3]
    for header in (
        {"spacings": steps, "units": units},
        {"space": "RAS", "space directions": np.diag(steps), "space units": units},
    ):
        nrrd.write(str(tmp_path / "a.nrrd"), DATA.T, header)
        assert_allclose(interslice.load(tmp_path / "a.nrrd").spacing, wanted)


def test_each_series_of_an_ome_tiff_has_its_own_spacing(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as file:
        for size, unit in (10, "µm"), (50, "nm"):
            fields = {f"PhysicalSize{axis}": size for axis in "XYZ"}
            file.write(DATA, metadata={"axes": "ZYX", "PhysicalSizeZUnit": unit} | fields)
    assert_allclose(
        [entry.spacing for entry in interslice.info(path)], [[0.01] * 3, [0.05, 0.05, 5e-5]]
    )


@pytest.mark.parametrize(
    ("calibration", "wanted"),
    [
        ({"cf": 0, "c0": -32768, "c1": 1}, DATA - 32768.0),
        ({"cf": 0, "c0": 0.5, "c1": 0.25}, 0.5 + DATA / 4),
        ({"cf": 1, "c0": 1, "c1": 2, "c2": 3}, 1 + 2 * DATA + 3.0 * DATA**2),
        ({"cf": 4, "c0": 2, "c1": 0.01}, 2 * np.exp(DATA / 100)),
    ],
)
def test_the_calibration_of_imagej_is_applied_to_stacks_and_slices(tmp_path, calibration, wanted):
    assert_allclose(imagej(tmp_path / "a.tif", **calibration), wanted, 1e-6)
    for k, pixels in enumerate(DATA):
        tifffile.imwrite(tmp_path / f"s{k}.tif", pixels, imagej=True, metadata=calibration)
    assert_allclose(interslice.load(tmp_path / "s0.tif"), wanted, 1e-6)


def test_pages_of_different_kinds_are_named_and_thumbnails_do_no_harm(tmp_path):
    for k, pixels in enumerate(DATA):
        with tifffile.TiffWriter(tmp_path / f"s{k}.tif") as file:
            file.write(pixels)
            file.write(pixels[::2, ::2], subfiletype=int(k > 0))
    assert_array_equal(interslice.load(tmp_path / "s1.tif"), DATA)
    with pytest.raises(InputError, match="pages differ"):
        interslice.load(tmp_path / "s0.tif")


def untransformed(path, voxels, steps=(0.5, 0.7, 2)):
    image = nib.Nifti1Image(voxels.T, None)
    image.header.set_zooms(steps)
    nib.save(image, path)
    return path


def test_a_nifti_with_no_transform_lies_where_itk_puts_it(tmp_path):
    image = interslice.load(path := untransformed(tmp_path / "a.nii", DATA))
    for name in "b.nii", "b.nrrd":
        interslice.save(Volume(BLOCK, grid=image.grid), tmp_path / name)
        ours, theirs = sitk.ReadImage(tmp_path / name), sitk.ReadImage(path)
        assert_allclose(
            *(image.TransformIndexToPhysicalPoint((3, 4, 5)) for image in (ours, theirs))
        )
    nib.save(nib.Nifti1Image((DATA.T > 60).astype("u1"), nib.load(path).affine), tmp_path / "c.nii")
    assert_array_equal(interslice.load_labels(tmp_path / "c.nii", image), DATA > 60)


def without_spacing(path, voxels):
    if path.suffix == ".nii":
        content = bytearray(untransformed(path, voxels).read_bytes())
        content[88:92] = bytes(4)
        path.write_bytes(content)
    elif path.suffix == ".mha":
        header = "NDims = 3\nDimSize = 7 10 6\nElementSpacing = 1 1 0\nElementType = MET_UCHAR\n"
        path.write_bytes(
            f"{header}ElementDataFile = LOCAL\n".encode() + voxels.astype("u1").tobytes()
        )
    elif path.suffix == ".tif":
        tifffile.imwrite(path, voxels, imagej=True, metadata={"axes": "TYX", "unit": "mm"})
    else:
        steps, unit = ((1, 1, 0), "mm") if path.suffix == ".nhdr" else ((1, 1, 1), "pixel")
        header = {"space": "LPS", "space directions": np.diag(steps), "space units": [unit] * 3}
        nrrd.write(str(path), voxels.T, header)
    return path


@pytest.mark.parametrize("ending", [".nii", ".mha", ".tif", ".nrrd", ".nhdr"])
def test_a_missing_spacing_is_said_and_can_be_given(tmp_path, ending):
    labels = without_spacing(tmp_path / f"labels{ending}", BLOCK)
    image = without_spacing(tmp_path / f"image{ending}", DATA)
    assert "is assumed" in interslice.load(image).notes[0]
    with pytest.warns(UserWarning, match="is assumed"):
        interslice.stats(labels)
    for given in None, image:
        (row,) = interslice.stats(labels, given, spacing=(2, 3, 5))
        assert row.volume_ml == pytest.approx(24 * 30 / 1000)


def test_a_free_key_of_a_nrrd_is_no_field(tmp_path):
    interslice.save(Volume(DATA, (1, 2, 3)), path := tmp_path / "a.nrrd")
    path.write_bytes(path.read_bytes().replace(b"\n\n", b"\nbyte skip:=-1\nsizes:=large\n\n", 1))
    assert_array_equal(interslice.load(path), DATA)


COLOURS = np.array([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)], np.uint8)
KEYS = np.zeros((5, 12, 30), np.uint8)
KEYS[::2, 3:9, 1:7], KEYS[2::2, 3:9, 11:17], KEYS[::4, 3:9, 21:27] = 1, 2, 3


@pytest.mark.parametrize("way", ["RGB", "RGBA", "white", "own palettes", "grey where empty", "tif"])
def test_a_colour_coded_mask_gives_a_label_for_each_colour(tmp_path, way):
    path, colours = tmp_path, COLOURS[KEYS]
    if way == "white":
        colours[KEYS == 0] = 255
    if way == "tif":
        tifffile.imwrite(path := tmp_path / "a.tif", colours)
    for k, pixels in enumerate(colours):
        picture = Image.fromarray(pixels)
        modes = {"RGBA": "RGBA", "grey where empty": "RGB" if pixels.any() else "L"}
        picture = picture.quantize(4) if way == "own palettes" else picture.convert(modes.get(way))
        picture.save(tmp_path / f"{k}.png")
    labels = interslice.load_labels(path)
    assert_array_equal(labels, KEYS)
    assert [segment.colour for segment in labels.structures.values()] == list(
        map(tuple, COLOURS[1:])
    )
    keys = interslice.load(path)
    filled = interslice.fill(Volume(KEYS * 0, grid=keys.grid), keys, method="shape")
    assert filled.voxels[3, 5, 3::10].tolist() == [1, 2, 3]
    assert filled.structures[2].name == "Colour #00ff00"


def test_a_mask_of_countless_colours_is_refused_for_that(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", np.random.default_rng(0).integers(0, 255, (5, 9, 9, 3), "u1")
    )
    with pytest.raises(InputError, match="too many colours"):
        interslice.load_labels(tmp_path / "a.tif")


@pytest.mark.parametrize("stored", [np.int16, np.uint8])
def test_labels_that_a_rescale_has_blurred_are_whole_again(tmp_path, stored):
    wanted = np.choose(KEYS, [0, 2, 7, 31])
    nib.save(nib.Nifti1Image(wanted.T.astype(float), np.eye(4), dtype=stored), tmp_path / "a.nii")
    read = interslice.load(tmp_path / "a.nii")
    assert (read.voxels % 1).any()
    assert_array_equal(interslice.load_labels(tmp_path / "a.nii"), wanted)
    assert_array_equal(place_mask(read.grid, read), wanted > 0)
    assert_array_equal(interslice.fill(Volume(KEYS), read, method="shape").voxels[::4], wanted[::4])


def test_nan_is_left_out_of_statistics_and_is_no_label(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = DATA.astype(np.float32)
    values[2, 3], values[3, 4, 3], values[0] = np.nan, np.inf, -1000
    labels = np.where(BLOCK, 1, np.nan)
    for name, voxels in ("map.nii", values), ("labels.nii", labels):
        nib.save(nib.Nifti1Image(voxels.T, np.eye(4)), name)
    (row,), inside = (
        interslice.stats("labels.nii", "map.nii"),
        values[(BLOCK > 0) & np.isfinite(values)],
    )
    assert (row.voxels, row.min, row.max) == (24, inside.min(), inside.max())
    assert (row.mean, row.sd) == pytest.approx((inside.mean(), inside.std(ddof=1)))
    assert status("stats", "labels.nii", "--image", "map.nii") == 0
    assert "4 voxels of label 1 hold no number" in capsys.readouterr().err
    assert interslice.stats(Volume(np.isnan(values)), "map.nii")[0].mean is None
    for ending in VOLUME_SUFFIXES:
        interslice.convert("map.nii", f"again{ending}")
        assert interslice.stats("labels.nii", f"again{ending}") == [row]


def test_a_simpleitk_image_keeps_its_geometry(tmp_path):
    interslice.save(
        Volume(BLOCK, grid=(grid := Grid(BLOCK.shape, random_grid(3).affine))), tmp_path / "a.nrrd"
    )
    volume = Volume(sitk.ReadImage(tmp_path / "a.nrrd"))
    assert_allclose(volume.affine, grid.affine, atol=1e-6)
    assert_array_equal(volume, BLOCK)
    keys = sitk.GetImageFromArray(KEYS)
    filled = interslice.fill(Volume(keys), sitk.Flip(keys, [True, False, False]), method="shape")
    assert_array_equal(filled.voxels[::4], KEYS[::4])


@pytest.mark.parametrize("ending", [*VOLUME_SUFFIXES, ".seg.nrrd"])
@pytest.mark.parametrize(
    "shape", [(1, 5, 6), (5, 1, 6), (5, 6, 1), (1, 1, 1), (3, 4, 3), (4, 3, 4)]
)
@pytest.mark.parametrize("top", [3, 70_000])
def test_whatever_shape_is_written_can_be_read(tmp_path, ending, shape, top):
    labels = Volume(np.random.default_rng(0).integers(1, 3, shape) * top, (1, 2, 3))
    interslice.export(labels, tmp_path / f"a{ending}")
    assert_array_equal(back := interslice.load_labels(tmp_path / f"a{ending}"), labels)
    assert_allclose(back.affine, labels.affine)


def test_layers_past_the_limit_of_a_volume_are_read_or_else_not_written(tmp_path, monkeypatch):
    nested = {"version": 2, "structures": [{"voxels": [[0, 5, 5, n]]} for n in (1, 2, 3)]}
    labels = interslice.fill(Volume(DATA), nested)
    monkeypatch.setattr(interslice.image.volume, "MAX_VOXELS", 2 * DATA.size)
    interslice.export(labels, path := tmp_path / "a.seg.nrrd")
    assert [row.voxels for row in interslice.stats(path)] == [1, 2, 3]
    monkeypatch.setattr(seg_nrrd, "MAX_LAYERED_VOXELS", 2 * DATA.size)
    with pytest.raises(interslice.OutputError, match="past the limit"):
        interslice.export(labels, path)
