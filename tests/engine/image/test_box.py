"""Boxes against the plain indexing that they stand for."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from interslice.image.box import Box


@pytest.mark.parametrize("seed", range(10))
def test_a_box_is_tight_and_keeps_its_voxels_within_a_grown_one(seed):
    random = np.random.default_rng(seed)
    flags = np.zeros((7, 9, 11), bool)
    flags[*random.integers(0, flags.shape, (3, 3)).T] = True
    box, points = Box.around(flags), np.argwhere(flags)
    assert (box.start, box.stop) == (tuple(points.min(0)), tuple(points.max(0) + 1))
    assert flags[box].shape == box.shape
    assert_array_equal(box.flat_indices(flags[box].nonzero(), flags.shape), np.flatnonzero(flags))

    grown = box.grow((0, 2, 50), flags.shape)
    assert (grown.top, grown.bottom) == (max(box.top - 2, 0), min(box.bottom + 2, 9))
    assert (grown.left, grown.right) == (0, 11)
    assert_array_equal(flags[grown][box.relative_to(grown)], flags[box])
    assert {box: "found"}[pickle.loads(pickle.dumps(box))] == "found"


def test_there_is_no_box_around_nothing():
    assert Box.around(np.zeros((2, 2, 2), bool)) is None
