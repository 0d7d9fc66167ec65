"""Tests that a CT is recognised by its values when it is cropped to hold no air."""

import numpy as np
import pytest

import angiograms
from interslice import Volume
from interslice.image.modality import is_ct_with_bone


def make_crop(noise, vessel=300, bone=1000):
    _, y, x = np.indices((20, 60, 60))
    parts = [np.hypot(x - 20, y - 40) < 7, np.hypot(x - 45, y - 35) < 5, y < 15]
    voxels = np.select(parts, [bone, vessel, -100], 45)
    return Volume(voxels + np.random.default_rng(0).normal(0, noise, voxels.shape))


@pytest.mark.parametrize("noise", [0, 15, 40, 90])
def test_fat_muscle_and_dense_bone_make_a_ct(noise):
    assert is_ct_with_bone(make_crop(noise))


@pytest.mark.parametrize("vessel", [300, 650])
def test_a_crop_whose_brightest_thing_is_the_vessel_has_no_bone(vessel):
    assert not is_ct_with_bone(make_crop(25, vessel, bone=45))


@pytest.mark.parametrize("mean", [0, 40])
@pytest.mark.parametrize("noise", [10, 30, 50, 70, 100, 140, 200, 400])
def test_a_bright_vessel_in_noise_is_no_ct(mean, noise):
    voxels = np.random.default_rng(0).normal(mean, noise, (20, 60, 60))
    voxels[:, 25:33, 25:33] += 1500
    assert not is_ct_with_bone(Volume(voxels))


@pytest.mark.parametrize("name", ["torus", "laminar_tree", "filled_tree", "head"])
def test_other_angiograms_are_no_ct_at_any_gain(name):
    voxels = getattr(angiograms, name)().volume.voxels
    assert not any(is_ct_with_bone(Volume(gain * voxels)) for gain in (1, 2, 4, 8, 16))
