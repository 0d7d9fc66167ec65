"""NRRD's spaces, units, encodings and free keys."""

import nrrd
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import interslice
from interslice import Volume

DATA = np.random.default_rng(0).integers(0, 120, (12, 10, 7)).astype(np.uint8)


@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "ascii"])
@pytest.mark.parametrize(("space", "x"), [("RAS", 1), ("left-anterior-superior", -1)])
def test_nrrd_spaces_units_and_encodings(tmp_path, encoding, space, x):
    header = {"space": space, "space directions": np.diag([700, 900, 2500]), "encoding": encoding}
    header |= {"space origin": [1000, 2000, 3000], "space units": ["um"] * 3}
    nrrd.write(str(tmp_path / "a.nrrd"), DATA.T.astype(">i2"), header)
    volume = interslice.load(tmp_path / "a.nrrd")
    assert_array_equal(volume, DATA)
    assert_allclose(volume.affine[:3], [[0.7 * x, 0, 0, x], [0, 0.9, 0, 2], [0, 0, 2.5, 3]])


def test_a_free_key_of_a_nrrd_is_no_field(tmp_path):
    interslice.save(Volume(DATA, (1, 2, 3)), path := tmp_path / "a.nrrd")
    path.write_bytes(path.read_bytes().replace(b"\n\n", b"\nbyte skip:=-1\nsizes:=large\n\n", 1))
    assert_array_equal(interslice.load(path), DATA)
