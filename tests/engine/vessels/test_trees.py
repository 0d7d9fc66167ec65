"""The cavities that are filled in a lumen."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from interslice.vessels.trees import find_cavities


@given(st.integers(0, 999), st.tuples(*[st.integers(1, 9)] * 3), st.sampled_from([0.7, 0.9, 0.97]))
def test_cavities_are_what_does_not_reach_the_outside_even_by_a_corner(seed, shape, density):
    mask = np.random.default_rng(seed).random(shape) < density
    found = np.zeros(shape, bool)
    found.ravel()[find_cavities(np.flatnonzero(mask), shape, 9)] = True
    assert (found <= ndimage.binary_fill_holes(mask) & ~mask).all()
    assert (found >= ndimage.binary_fill_holes(mask, np.ones((3, 3, 3))) & ~mask).all()


def test_a_wide_cavity_stays():
    mask = np.pad(np.zeros((2, 2, 5), bool), 1, constant_values=True)
    assert len(find_cavities(np.flatnonzero(mask), mask.shape, 5)) == 20
    assert len(find_cavities(np.flatnonzero(mask), mask.shape, 4)) == 0
