"""Dividing work on an array into chunks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

from interslice.chunks import chunk_slices, chunks_with_halo


def test_slices_cover_every_item_once_and_the_last_may_be_short():
    assert list(chunk_slices(7, 3)) == [slice(0, 3), slice(3, 6), slice(6, 7)]
    assert list(chunk_slices(0, 3)) == []


def test_a_size_below_one_still_makes_progress():
    assert list(chunk_slices(2, 0)) == [slice(0, 1), slice(1, 2)]


@given(st.integers(1, 40), st.integers(1, 50), st.integers(0, 5))
def test_a_filter_gives_the_same_in_chunks_whose_halo_is_its_radius(count, size, radius):
    values = np.random.default_rng(0).random(count)
    found = np.full(count, np.nan)
    for chunk in chunks_with_halo(count, size, radius):
        filtered = ndimage.maximum_filter1d(values[chunk.outer], 2 * radius + 1)
        found[chunk.own] = filtered[chunk.inner]
    assert_array_equal(found, ndimage.maximum_filter1d(values, 2 * radius + 1))
