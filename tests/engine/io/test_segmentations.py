"""Label volumes and .seg.nrrd: placing, numbers, names and overlap."""

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import slicerio
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import interslice
from interslice import InputError, OutputError, Segmentation, Volume
from interslice.curves.rasterise import rasterise
from interslice.editing.vectorise import convert_to_curves, mask_to_curves
from interslice.image.grid import Axis, Grid
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import from_array, reslice
from interslice.model.document import Document
from interslice.model.structure import Structure
from landmarks import AXIS_ORDERS, BALLS, assert_in_place, grid_of, labels_on, random_grid
from peers import lps_points

GRID = grid_of(AXIS_ORDERS[6])
IMAGE = Volume(np.zeros(GRID.shape, np.int16), grid=GRID)
LABELS = labels_on(GRID)
WHOLE = tuple(slice(0, side) for side in GRID.shape)
SHELL = ndimage.binary_dilation(LABELS.voxels == 1, iterations=2)
NAMES = "../Leber: Müller 肺", "=1+1", "a\\nb"


def overlapping():
    insides = {1: LABELS.voxels == 1, 4: SHELL, 300: LABELS.voxels == 300}
    structures = {
        label: Structure(label, name, "#ff8001", voxels=from_array(WHOLE, inside, Axis.K))
        for (label, inside), name in zip(insides.items(), NAMES, strict=True)
    }
    return Segmentation(Document(structures), GRID), insides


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


def shifted(by):
    return Volume(
        LABELS, grid=Grid(GRID.shape, GRID.affine @ nib.affines.from_matvec(np.eye(3), by))
    )


def test_labels_that_miss_the_image_are_refused_and_a_part_that_does_is_named(tmp_path):
    with pytest.raises(InputError, match="outside the image"):
        interslice.export(shifted([90, 0, 0]), tmp_path / "a.nii", image=IMAGE)
    assert (
        "cut off"
        in interslice.export(shifted([25, 0, 0]), tmp_path / "a.nii", image=IMAGE).notes[0]
    )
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


@pytest.mark.parametrize("ending", [".nii.gz", ".seg.nrrd", ".nrrd", ".tif"])
def test_label_numbers_stay_as_they_are(tmp_path, ending):
    kept = Volume(np.where(LABELS.voxels == 1, 0, LABELS.voxels).astype(np.float32), grid=GRID)
    interslice.export(kept, tmp_path / f"a{ending}")
    back = interslice.load_labels(tmp_path / f"a{ending}", IMAGE)
    assert list(back.structures) == [4, 9, 300]
    assert_array_equal(back, kept)


def test_a_scan_is_not_taken_for_labels(tmp_path):
    scan = Volume(np.random.default_rng(0).integers(0, 200, (9, 9, 9)))
    with pytest.raises(InputError, match="look like a scan"):
        interslice.export(scan, tmp_path / "a.stl")


def test_slicer_reads_names_colours_and_overlap(tmp_path):
    labels, insides = overlapping()
    interslice.export(labels, path := tmp_path / "a.seg.nrrd")
    theirs, image = slicerio.read_segmentation(str(path)), sitk.ReadImage(path)
    assert_allclose(theirs["ijkToLPS"], np.diag([-1, -1, 1, 1]) @ GRID.affine)
    assert len(theirs["voxels"]) == 2
    for n, (segment, inside) in enumerate(zip(theirs["segments"], insides.values(), strict=True)):
        assert_array_equal(segment["labelValue"] == theirs["voxels"][segment["layer"]].T, inside)
        assert_allclose(segment["color"], (1, 128 / 255, 1 / 255), atol=1e-5)
        ijk = np.argwhere(inside)[:, ::-1]
        assert segment["extent"] == np.ravel([ijk.min(axis=0), ijk.max(axis=0)], "F").tolist()
        assert image.GetMetaData(f"Segment{n}_Name") == NAMES[n]
    back = interslice.load_labels(path).structures
    assert [(segment.name, segment.colour) for segment in back.values()] == [
        (name, (255, 128, 1)) for name in NAMES
    ]
    for label, inside in insides.items():
        assert_array_equal(back[label].mask, inside)


@pytest.mark.parametrize("is_old", [False, True])
def test_slicers_own_files_are_cropped_and_reuse_a_value_in_each_layer(tmp_path, is_old):
    layers = np.array([LABELS.voxels == 1, SHELL], np.uint8)[:, 2:-1, 3:-2, 5:]
    header = {
        "space": "right-anterior-superior",
        "kinds": ["list", *["domain"] * 3],
        "space directions": [[np.nan] * 3, *GRID.affine[:3, :3].T],
        "space origin": GRID.to_space([5, 3, 2]),
    }
    for n in 0, 1:
        header |= {f"Segment{n}_ID": f"S{n}", f"Segment{n}_Name": f"part {n}"}
        header |= {} if is_old else {f"Segment{n}_Layer": n, f"Segment{n}_LabelValue": 1}
    nrrd.write(str(tmp_path / "a.nrrd"), layers.transpose(0, 3, 2, 1), header)
    found = interslice.load_labels(tmp_path / "a.nrrd", IMAGE).structures
    assert {label: segment.name for label, segment in found.items()} == {1: "part 0", 2: "part 1"}
    assert_array_equal(found[1].mask, LABELS.voxels == 1)
    assert_array_equal(found[2].mask, SHELL)


@pytest.mark.parametrize("ending", [".nii", ".tif", ".nrrd"])
def test_no_shared_voxel_is_dropped_unless_the_user_says_which(tmp_path, ending):
    (labels, insides), path = overlapping(), tmp_path / f"a{ending}"
    with pytest.raises(OutputError, match="more than one structure"):
        interslice.export(labels, path)
    assert not list(tmp_path.iterdir())
    files = interslice.export(labels, path, split=True).files
    assert files == [tmp_path / f"a_label{label}{ending}" for label in insides]
    for file, (label, inside) in zip(files, insides.items(), strict=True):
        assert_array_equal(interslice.load(file), label * inside)
    shared = (sum(insides.values()) > 1).sum()
    for order, winner in ("smallest", 1), ([4, 1], 4), ([1], 1):
        assert interslice.export(labels, path, order=order).merged == shared
        assert set(interslice.load(path).voxels[insides[1]]) == {winner}
    with pytest.raises(InputError, match="label 7"):
        interslice.export(labels, path, order=[7])


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)), st.integers(1, 4))
def test_curves_made_from_a_mask_enclose_exactly_its_pixels(pixels, zoom):
    pixels = np.kron(pixels, np.ones((zoom, zoom), bool))
    assert rasterise(mask_to_curves(SliceMask.of(pixels)), pixels.shape) == SliceMask.of(pixels)


@pytest.mark.parametrize("axis", Axis)
def test_a_structure_made_editable_keeps_its_voxels_and_its_empty_slices(axis):
    inside = LABELS.voxels > 0
    axis.slices(inside)[GRID.count(axis) // 2 - 1 : GRID.count(axis) // 2 + 2] = False
    voxels = from_array(WHOLE, inside, Axis.K)
    *_, keyed = convert_to_curves(Structure(1, "", voxels=voxels), axis)
    assert reslice(Axis.K, keyed.masks) == voxels
    assert (keyed.axes, keyed.gaps, keyed.voxels) == ({axis}, (), {})
    assert max(len(curve.points) for curves in keyed.curves.values() for curve in curves) < 45


def unoriented(path, moved):
    """A file that gives a place or a spacing, but not the patient's directions."""
    voxels = LABELS.voxels.astype(np.uint8)
    if path.suffix == ".mha":
        header = f"DimSize = 56 44 18\nElementSpacing = 1 1 1\nOffset = {3 * moved} 0 0\n"
        header += "ElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
        path.write_bytes(header.encode() + voxels.tobytes())
    elif path.suffix == ".nrrd":
        header = {"space": "scanner-xyz", "space directions": np.diag([1 - 2 * moved, 1, 1])}
        nrrd.write(str(path), voxels.T, header | {"space origin": [55 * moved, 0, 0]})
    else:
        image = nib.Nifti1Image(voxels.T, None)
        image.header.set_zooms((1 + moved, 1, 1))
        nib.save(image, path)
    return path


@pytest.mark.parametrize("ending", [".mha", ".nrrd", ".nii"])
def test_labels_with_a_place_but_no_orientation_are_never_placed_by_their_shape(tmp_path, ending):
    image = interslice.load(unoriented(tmp_path / f"image{ending}", moved=False))
    same = unoriented(tmp_path / f"same{ending}", moved=False)
    assert_array_equal(interslice.load_labels(same, image), image)
    other = unoriented(tmp_path / f"other{ending}", moved=True)
    with pytest.raises(InputError, match="geometry of this image"):
        interslice.load_labels(other, image)
    with pytest.raises(InputError, match="geometry of this image"):
        interslice.fill(image, interslice.load(other))
