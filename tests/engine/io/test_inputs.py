"""Every public function takes a path, an array, a Volume, a nibabel or a SimpleITK image."""

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal

import interslice
from angiograms import torus
from interslice import ImageRequiredError, InputError, OutputError, Volume
from interslice.image.grid import Grid
from landmarks import random_grid
from phantoms import BentTube, only_slices

AFFINE = np.array([[0, -0.75, 0, 20], [0.5, 0, 0, -30], [0, 0, 2, 5], [0, 0, 0, 1.0]])
FORMS = {
    "text": str,
    "path": lambda path: path,
    "info": lambda path: interslice.info(path)[0],
    "volume": interslice.load,
    "nibabel": nib.load,
    "simpleitk": sitk.ReadImage,
    "array": lambda path: interslice.load(path).voxels,
}
PLACED_FORMS = [form for form in FORMS if form != "array"]
PAIRS = [*((form, form) for form in PLACED_FORMS), ("array", "path"), ("array", "nibabel")]
PAIRS += [("simpleitk", "array"), ("path", "array")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, tube = tmp_path_factory.mktemp("inputs"), BentTube()
    volumes = {"scan": tube.volume, "truth": tube.truth, "keys": only_slices(tube.truth, [3, 21])}
    for name, voxels in volumes.items():
        interslice.save(Volume(voxels, affine=AFFINE), folder / f"{name}.nii")
    return {name: folder / f"{name}.nii" for name in volumes}


@pytest.fixture(scope="module")
def filled(files):
    return interslice.fill(interslice.load(files["scan"]), interslice.load(files["keys"]))


@pytest.mark.parametrize(("image_form", "labels_form"), PAIRS)
def test_each_form_gives_the_same_result(files, filled, image_form, labels_form, tmp_path):
    image = FORMS[image_form](files["scan"])
    keys, truth = (FORMS[labels_form](files[name]) for name in ("keys", "truth"))
    labels = interslice.fill(image, keys)
    assert_array_equal(labels, filled)
    assert_allclose(labels.affine, AFFINE, atol=1e-6)
    assert labels.notes == filled.notes

    assert interslice.stats(truth, image, keys) == interslice.stats(
        files["truth"], files["scan"], files["keys"]
    )
    assert_array_equal(interslice.load_labels(files["keys"], image), interslice.load(files["keys"]))
    interslice.export(truth, tmp_path / "exported.nrrd", image=image)
    interslice.save(truth, tmp_path / "saved.nrrd", image=image)
    for name in "exported.nrrd", "saved.nrrd":
        written = interslice.load(tmp_path / name)
        assert_array_equal(written, interslice.load(files["truth"]))
        assert_allclose(written.affine, AFFINE, atol=1e-6)


@pytest.mark.parametrize("form", PLACED_FORMS)
def test_an_image_alone_is_written_where_it_lies(files, form, tmp_path):
    for write in interslice.save, interslice.convert, interslice.export:
        write(FORMS[form](files["truth"]), path := tmp_path / f"{write.__name__}.nii.gz")
        assert_array_equal(nib.load(path).dataobj, nib.load(files["truth"]).dataobj)
        assert_allclose(nib.load(path).affine, AFFINE, atol=1e-6)


def test_keys_that_are_stored_another_way_round_are_placed_by_their_geometry(files, filled):
    in_nibabel = nib.as_closest_canonical(nib.load(files["keys"]))
    in_simpleitk = sitk.DICOMOrient(sitk.ReadImage(files["keys"]), "SAL")
    for keys in in_nibabel, in_simpleitk:
        assert Volume(keys).shape != filled.shape
        assert_array_equal(interslice.fill(files["scan"], keys), filled)


def test_a_curve_file_is_taken_by_its_path(files, tmp_path):
    ends = '[{"points": [[28, 25.5, 3]]}, {"points": [[28, 34.5, 21]]}]'
    (path := tmp_path / "track.json").write_text(f'{{"structures": [{{"curves": {ends}}}]}}')
    assert len(interslice.fill(files["scan"], path).structures[1].points) == 19


def test_vessels_and_their_mask_come_in_any_form(tmp_path):
    scan = Volume(torus().volume, affine=np.diag([-0.5, 0.5, 0.5, 1]))
    mask = Volume(np.indices(scan.shape)[2] < scan.shape[2] // 2, grid=scan.grid)
    interslice.save(scan, tmp_path / "scan.nii")
    interslice.save(mask, tmp_path / "mask.nii")
    wanted = interslice.segment_vessels(scan, mask=mask)
    assert wanted.any()
    for image, inside in [
        (tmp_path / "scan.nii", nib.as_closest_canonical(mask.to_nibabel())),
        (scan.to_simpleitk(), tmp_path / "mask.nii"),
        (scan.voxels, mask.to_simpleitk()),
    ]:
        found = interslice.segment_vessels(image, mask=inside)
        assert_array_equal(found, wanted)
        assert_allclose(found.affine, scan.affine)


def test_a_spacing_is_never_invented_in_silence(files, tmp_path):
    scan, keys = (interslice.load(files[name]).voxels for name in ("scan", "keys"))
    assert "1 x 1 x 1 mm is assumed" in interslice.fill(scan, keys).notes[-1]
    with pytest.warns(UserWarning, match="1 x 1 x 1 mm is assumed"):
        interslice.stats(keys)
    assert interslice.stats(keys, spacing=(1, 2, 5))[0].volume_ml == pytest.approx(keys.sum() / 100)
    for write in interslice.save, interslice.export:
        with pytest.raises(ImageRequiredError, match="plain array"):
            write(keys, tmp_path / "mask.nii")
    with pytest.raises(InputError, match="spacing is needed"):
        interslice.convert(scan, tmp_path / "mask.nii")
    assert not list(tmp_path.iterdir())


def test_an_array_in_nibabels_order_is_refused(files):
    with pytest.raises(InputError, match="The array's shape is"):
        interslice.fill(nib.load(files["scan"]), nib.load(files["keys"]).get_fdata())


def test_labels_never_replace_the_file_of_a_nibabel_scan(files):
    scan, before = nib.load(files["scan"]), files["scan"].read_bytes()
    labels = interslice.fill(scan, files["keys"])
    with pytest.raises(OutputError, match="That is an input"):
        interslice.save(labels, files["scan"])
    with pytest.raises(OutputError, match="That is an input"):
        interslice.save(labels == 1, files["scan"], image=scan)
    assert files["scan"].read_bytes() == before


def test_a_result_prints_its_structures(filled):
    heading, line, note = repr(filled).splitlines()
    assert note.startswith("  Note: Label 1 is cut off flat")
    assert heading == f"<Segmentation: shape {filled.shape}, spacing (0.5, 0.75, 2) mm>"
    assert line == f"  <Segment 1 'Structure 1': region, {filled.sum() * 0.75 / 1000:.4g} mL>"


def test_a_simpleitk_image_keeps_its_geometry(tmp_path):
    voxels = np.zeros((5, 12, 30), np.uint8)
    voxels[::2, 3:9, 1:7], voxels[2::2, 3:9, 11:17], voxels[::4, 3:9, 21:27] = 1, 2, 3
    grid = Grid(voxels.shape, random_grid(3).affine)
    interslice.save(Volume(voxels, grid=grid), tmp_path / "a.nrrd")
    volume = Volume(sitk.ReadImage(tmp_path / "a.nrrd"))
    assert_allclose(volume.affine, grid.affine, atol=1e-6)
    assert_array_equal(volume, voxels)
    keys = sitk.GetImageFromArray(voxels)
    filled = interslice.fill(Volume(keys), sitk.Flip(keys, [True, False, False]), method="shape")
    assert_array_equal(filled.voxels[::4], voxels[::4])
