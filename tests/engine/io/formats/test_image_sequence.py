"""Slices that are numbered picture files."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import interslice
from interslice import InputError

DATA = np.random.default_rng(0).integers(0, 120, (12, 10, 7)).astype(np.uint8)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Müller 肺").mkdir()
    return tmp_path / "Müller 肺"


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
