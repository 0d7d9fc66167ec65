"""Label volumes are placed on an image by their geometry, and keep their numbers."""

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import interslice
from interslice import InputError, Volume
from interslice.image.grid import Grid
from landmarks import AXIS_ORDERS, BALLS, assert_in_place, grid_of, labels_on, random_grid
from peers import lps_points

GRID = grid_of(AXIS_ORDERS[6])
IMAGE = Volume(np.zeros(GRID.shape, np.int16), grid=GRID)
LABELS = labels_on(GRID)


@pytest.mark.parametrize("order", range(48))
def test_labels_in_any_axis_order_are_written_on_the_images_own_grid(tmp_path, order):
    turn = nib.io_orientation(nib.affines.from_matvec(AXIS_ORDERS[order]))
    nib.save(nib.Nifti1Image(LABELS.voxels.T, GRID.affine).as_reoriented(turn), tmp_path / "a.nii")
    assert not interslice.export(tmp_path / "a.nii", tmp_path / "b.nii", image=IMAGE).notes
    written = nib.load(tmp_path / "b.nii")
    assert_array_equal(written.dataobj, LABELS.voxels.T)
    assert_allclose(written.affine, GRID.affine, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_labels_of_the_same_shape_on_another_grid_are_placed_by_their_affine(tmp_path, seed):
    turn = random_grid(seed).affine[:3, :3] / random_grid(seed).spacing
    other = labels_on(grid_of(turn, (0.75, 0.85, 2)))
    (note,) = interslice.export(other, tmp_path / "a.nrrd", image=IMAGE).notes
    assert "resampled" in note
    image = sitk.ReadImage(tmp_path / "a.nrrd")
    for label in BALLS:
        assert_in_place(lps_points(image, sitk.GetArrayFromImage(image) == label), label, 0.8)


def shift_labels(offset):
    """Return the labels, moved by an offset in voxels."""
    return Volume(
        LABELS, grid=Grid(GRID.shape, GRID.affine @ nib.affines.from_matvec(np.eye(3), offset))
    )


def test_labels_that_miss_the_image_are_refused_and_a_part_that_does_is_named(tmp_path):
    with pytest.raises(InputError, match="outside the image"):
        interslice.export(shift_labels([90, 0, 0]), tmp_path / "a.nii", image=IMAGE)
    notes = interslice.export(shift_labels([25, 0, 0]), tmp_path / "a.nii", image=IMAGE).notes
    assert "cut off" in notes[0]
    assert_array_equal(
        interslice.load(tmp_path / "a.nii").voxels[..., 25:], LABELS.voxels[..., :-25]
    )


def test_an_sform_rounded_to_three_decimals_needs_no_resampling(tmp_path):
    grid = Grid((2, 3, 600), np.diag([0.3125, 0.3125, 1, 1]))
    stripes = np.indices(grid.shape)[2] % 2
    labels = Volume(stripes, grid=Grid(grid.shape, grid.affine.round(3)))
    assert not interslice.export(labels, tmp_path / "a.nii", image=Volume(stripes, grid=grid)).notes
    assert_array_equal(interslice.load(tmp_path / "a.nii"), stripes)


def test_a_tiff_of_another_program_fits_only_an_image_that_is_as_unplaced(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", LABELS.voxels)
    with pytest.raises(InputError, match="could end up flipped"):
        interslice.load_labels(tmp_path / "a.tif", IMAGE)
    image = interslice.load(tmp_path / "a.tif", spacing=(1, 2, 3))
    placed = interslice.load_labels(tmp_path / "a.tif", image)
    assert_array_equal(placed, LABELS)
    assert (placed.spacing, placed.notes) == ((1, 2, 3), ())
    tifffile.imwrite(tmp_path / "cropped.tif", LABELS.voxels[2:])
    with pytest.raises(InputError, match="where they lie"):
        interslice.load_labels(tmp_path / "cropped.tif", tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", [".nii.gz", ".seg.nrrd", ".nrrd", ".tif"])
def test_label_numbers_stay_as_they_are(tmp_path, suffix):
    kept = Volume(np.where(LABELS.voxels == 1, 0, LABELS.voxels).astype(np.float32), grid=GRID)
    interslice.export(kept, tmp_path / f"a{suffix}")
    back = interslice.load_labels(tmp_path / f"a{suffix}", IMAGE)
    assert list(back.structures) == [4, 9, 300]
    assert_array_equal(back, kept)


def test_a_scan_is_not_taken_for_labels(tmp_path):
    scan = Volume(np.random.default_rng(0).integers(0, 200, (9, 9, 9)))
    with pytest.raises(InputError, match="look like a scan"):
        interslice.export(scan, tmp_path / "a.stl")


def write_unoriented(path, is_moved):
    """Write a file that gives a place or a spacing, but not the patient's directions."""
    voxels = LABELS.voxels.astype(np.uint8)
    if path.suffix == ".mha":
        header = (
            f"DimSize = 56 44 18\nElementSpacing = 1 1 1\nOffset = {3 if is_moved else 0} 0 0\n"
        )
        header += "ElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
        path.write_bytes(header.encode() + voxels.tobytes())
    elif path.suffix == ".nrrd":
        step, origin = (-1, 55) if is_moved else (1, 0)
        header = {"space": "scanner-xyz", "space directions": np.diag([step, 1, 1])}
        nrrd.write(str(path), voxels.T, header | {"space origin": [origin, 0, 0]})
    else:
        image = nib.Nifti1Image(voxels.T, None)
        image.header.set_zooms((2 if is_moved else 1, 1, 1))
        nib.save(image, path)
    return path


@pytest.mark.parametrize("suffix", [".mha", ".nrrd", ".nii"])
def test_labels_with_a_place_but_no_orientation_are_never_placed_by_their_shape(tmp_path, suffix):
    image = interslice.load(write_unoriented(tmp_path / f"image{suffix}", is_moved=False))
    same = write_unoriented(tmp_path / f"same{suffix}", is_moved=False)
    assert_array_equal(interslice.load_labels(same, image), image)
    other = write_unoriented(tmp_path / f"other{suffix}", is_moved=True)
    with pytest.raises(InputError, match="geometry of this image"):
        interslice.load_labels(other, image)
    with pytest.raises(InputError, match="geometry of this image"):
        interslice.fill(image, interslice.load(other))
