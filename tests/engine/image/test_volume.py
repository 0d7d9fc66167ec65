"""A volume's geometry from each kind of input, its way back, and its behaviour as an array."""

import pickle

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import interslice
from interslice import InputError, Volume

VOXELS = np.arange(3 * 4 * 5, dtype=np.int16).reshape(3, 4, 5)


def oblique_affine(seed):
    random, affine = np.random.default_rng(seed), np.eye(4)
    steps = random.uniform(0.3, 4, 3) * random.choice([-1, 1], 3)
    affine[:3, :3] = Rotation.random(random_state=seed).as_matrix() * steps
    affine[:3, 3] = random.uniform(-200, 200, 3)
    return affine


@pytest.mark.parametrize("seed", range(6))
def test_both_libraries_get_the_image_that_they_would_read_from_our_file(seed, tmp_path):
    volume = Volume(VOXELS, affine=oblique_affine(seed))
    interslice.save(volume, path := tmp_path / "scan.nii.gz")

    ours, theirs = volume.to_nibabel(), nib.load(path)
    assert_array_equal(ours.dataobj, theirs.dataobj)
    assert_allclose(ours.affine, theirs.affine, atol=1e-4)
    for image in volume.to_simpleitk(), sitk.ReadImage(path):
        assert image[4, 1, 2] == VOXELS[2, 1, 4]
        in_ras = (volume.affine @ (4, 1, 2, 1))[:3]
        assert_allclose(
            image.TransformIndexToPhysicalPoint((4, 1, 2)), in_ras * (-1, -1, 1), 0, 1e-3
        )

    for image in ours, theirs, volume.to_simpleitk(), sitk.ReadImage(path), volume:
        assert_array_equal(Volume(image), VOXELS, strict=True)
        assert_allclose(Volume(image).affine, volume.affine, atol=1e-3)


@pytest.mark.parametrize("kind", ["microns", "no transform", "scaled", "a fourth axis of one"])
def test_a_nibabel_image_is_what_its_file_is(kind, tmp_path):
    affine = None if kind == "no transform" else oblique_affine(0)
    voxels = VOXELS.T[..., None] if kind == "a fourth axis of one" else VOXELS.T
    image = nib.Nifti1Image(voxels, affine)
    image.header.set_xyzt_units("micron" if kind == "microns" else "mm")
    if kind == "scaled":
        image.header.set_slope_inter(2, -1024)
    nib.save(image, path := tmp_path / "scan.nii")
    from_file, from_image = interslice.load(path), Volume(nib.load(path))
    assert_array_equal(from_image, from_file)
    assert_array_equal(from_image.affine, from_file.affine)
    assert_array_equal(Volume(from_file.to_nibabel()).affine, from_file.affine)


def test_other_nibabel_formats_and_an_affine_changed_in_place_keep_their_geometry():
    affine = oblique_affine(1)
    assert_allclose(Volume(nib.MGHImage(VOXELS.T, affine)).affine, affine)
    image = nib.Nifti1Image(VOXELS.T, np.eye(4))
    image.affine[:] = affine
    assert_allclose(Volume(image).affine, affine)


def test_conversions_share_no_memory_and_keep_missing_values():
    voxels = VOXELS.astype(np.float32)
    voxels[1, 2, 3] = np.nan
    assert_array_equal(Volume(voxels).to_nibabel().dataobj, voxels.T)
    assert_array_equal(sitk.GetArrayFromImage(Volume(voxels).to_simpleitk()), voxels)
    image = (volume := Volume(VOXELS)).to_nibabel()
    assert not np.shares_memory(image.dataobj, volume.voxels)
    assert not np.shares_memory(image.dataobj, Volume(image).voxels)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Volume(VOXELS, affine=np.eye(3)), "4 x 4"),
        (lambda: Volume(VOXELS, affine=oblique_affine(0).T), "last row"),
        (lambda: Volume(VOXELS, affine="RAS"), "4 x 4"),
        (lambda: Volume(VOXELS, affine=np.diag([1, 0, 1, 1])), "zero"),
        (lambda: Volume(VOXELS, (1, 1, 1), affine=np.eye(4)), "only one"),
        (lambda: Volume(VOXELS, ("a", 1, 1)), "three positive numbers"),
        (lambda: Volume("scan.nii"), "with load"),
        (lambda: Volume([[[1, 2], [3]]]), "one length"),
        (lambda: Volume(nib.Nifti1Image(np.zeros((4, 4, 4, 2)), np.eye(4))), "slicer"),
        (lambda: Volume(sitk.Image((4, 4), sitk.sitkVectorUInt8, 3)), "has 2 and 3"),
    ],
)
def test_what_is_no_volume_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_it_compares_indexes_and_computes_as_its_array():
    volume, other = Volume(VOXELS.copy()), Volume(VOXELS % 2 == 0)
    for use in [
        lambda image, _: image == 7,
        lambda image, mask: image != mask,
        lambda image, _: 30 < image,  # noqa: SIM300
        lambda image, mask: VOXELS * mask - image,
        lambda image, mask: image[mask == 1],
        lambda image, _: image[1, :, ::-1],
        lambda image, mask: np.where(mask, image, 0),
        lambda image, _: np.sum(image, axis=0),
        lambda image, _: np.unique(image),
        lambda image, _: image.astype(float),
        lambda image, _: [image.min(), image.max(), image.mean(), len(image), image.size],
        lambda image, _: list(image),
    ]:
        assert_array_equal(use(volume, other), use(VOXELS, other.voxels), strict=True)
        assert not isinstance(use(volume, other), Volume)


def test_it_stays_a_volume_when_changed_in_place_hashed_or_pickled():
    volume = Volume(VOXELS.copy(), (1, 2, 3))
    volume += 1
    volume[0] = 0
    assert {volume: "kept"}[volume] == "kept"
    copy = pickle.loads(pickle.dumps(volume))
    assert copy.spacing == (1, 2, 3)
    assert_array_equal(copy, (VOXELS + 1) * (VOXELS >= 20))
