"""The outlines of masks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from skimage.measure import points_in_poly

from interslice.curves.contours import find_outline_segments, trace_outlines
from interslice.masks.slice_mask import SliceMask


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_outlines_enclose_exactly_the_pixels(pixels):
    centres = np.argwhere(np.ones(pixels.shape))[:, ::-1]
    depth = sum(
        points_in_poly(centres, line).astype(int)
        for line in trace_outlines(SliceMask.from_pixels(pixels))
    )
    assert_array_equal(np.zeros(pixels.size) + depth % 2, pixels.ravel())


@pytest.mark.parametrize("seed", range(8))
def test_edges_are_the_pieces_of_the_outlines(seed):
    def unordered(edges):
        return sorted(sorted(map(tuple, np.round(edge, 3).tolist())) for edge in edges)

    mask = SliceMask.from_pixels(
        np.random.default_rng(seed).random((9 + seed, 25 - seed)) < 0.6, seed, 3
    )
    pieces = [np.stack([line, np.roll(line, 1, axis=0)], axis=1) for line in trace_outlines(mask)]
    assert unordered(find_outline_segments(mask)) == unordered(np.concatenate(pieces))
