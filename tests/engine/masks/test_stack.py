"""Stacks of slices that lie across more than one axis."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

from interslice.image.grid import Axis
from interslice.masks.stack import contains, count_voxels, to_array
from voxels import blobs, packed

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_slices_across_two_axes_are_counted_and_searched_as_their_union(seed):
    a, b = blobs(seed), blobs(seed + 1)
    masks = {**packed(a, Axis.I), **packed(b, Axis.J)}
    assert count_voxels(masks) == np.sum(a | b)
    indices = np.argwhere(np.ones(a.shape))[:, ::-1]
    assert_array_equal(contains(masks, indices), (a | b).ravel())


@given(SEEDS, st.integers(0, 2))
def test_an_array_holds_crossing_slices_in_their_bounding_box(seed, margin):
    a, b = blobs(seed, level=2), blobs(seed + 1, level=2)
    a[5, 7, 9] = True
    box, inside = to_array({**packed(a, Axis.I), **packed(b, Axis.K)}, margin)
    (tight,) = ndimage.find_objects((a | b).astype(int))
    assert box.start == tuple(side.start - margin for side in tight)
    assert_array_equal(inside, np.pad((a | b)[tight], margin))
