"""Spacing in any unit, and spacing or position that a file leaves out."""

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import interslice
from interslice import Volume

DATA = np.random.default_rng(0).integers(0, 120, (6, 10, 7)).astype(np.uint16)
BLOCK = np.pad(np.ones((2, 4, 3), np.uint8), [(2, 2), (3, 3), (2, 2)])


def load_imagej(path, voxels=DATA, **fields):
    """Write a TIFF as ImageJ would, with these fields in its description, and read it."""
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
    volume = load_imagej(tmp_path / "a.tif", unit=unit, spacing=3)
    assert_allclose(volume.spacing, np.multiply((0.5, 0.25, 3), millimetres))
    assert volume.notes == ()


def test_each_axis_has_its_own_unit(tmp_path):
    wanted = 0.5e-3, 0.25, 3e-6
    assert_allclose(
        load_imagej(tmp_path / "a.tif", unit="um", yunit="mm", zunit="nm", spacing=3).spacing,
        wanted,
    )
    units, steps = ["um", "mm", "nm"], [0.5, 0.25, 3]
    for header in (
        {"spacings": steps, "units": units},
        {"space": "RAS", "space directions": np.diag(steps), "space units": units},
    ):
        nrrd.write(str(tmp_path / "a.nrrd"), DATA.T, header)
        assert_allclose(interslice.load(tmp_path / "a.nrrd").spacing, wanted)


def write_untransformed(path, voxels, steps=(0.5, 0.7, 2)):
    """Write a NIfTI that has neither a qform nor an sform."""
    image = nib.Nifti1Image(voxels.T, None)
    image.header.set_zooms(steps)
    nib.save(image, path)
    return path


def test_a_nifti_with_no_transform_lies_where_itk_puts_it(tmp_path):
    image = interslice.load(path := write_untransformed(tmp_path / "a.nii", DATA))
    for name in "b.nii", "b.nrrd":
        interslice.save(Volume(BLOCK, grid=image.grid), tmp_path / name)
        ours, theirs = sitk.ReadImage(tmp_path / name), sitk.ReadImage(path)
        assert_allclose(
            *(image.TransformIndexToPhysicalPoint((3, 4, 5)) for image in (ours, theirs))
        )
    nib.save(nib.Nifti1Image((DATA.T > 60).astype("u1"), nib.load(path).affine), tmp_path / "c.nii")
    assert_array_equal(interslice.load_labels(tmp_path / "c.nii", image), DATA > 60)


def write_without_spacing(path, voxels):
    """Write a file, in the format of its suffix, that leaves out some of its spacing."""
    if path.suffix == ".nii":
        content = bytearray(write_untransformed(path, voxels).read_bytes())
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


@pytest.mark.parametrize("suffix", [".nii", ".mha", ".tif", ".nrrd", ".nhdr"])
def test_a_missing_spacing_is_said_and_can_be_given(tmp_path, suffix):
    labels = write_without_spacing(tmp_path / f"labels{suffix}", BLOCK)
    image = write_without_spacing(tmp_path / f"image{suffix}", DATA)
    assert "is assumed" in interslice.load(image).notes[0]
    with pytest.warns(UserWarning, match="is assumed"):
        interslice.stats(labels)
    for given in None, image:
        (row,) = interslice.stats(labels, given, spacing=(2, 3, 5))
        assert row.volume_ml == pytest.approx(24 * 30 / 1000)
