"""The packed mask of one slice."""

import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from interslice.image.box import Box
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_packing_loses_no_pixel(pixels):
    assert_array_equal(SliceMask.from_pixels(pixels).pixels_in(Box.whole(pixels.shape)), pixels)


def test_a_mask_gives_each_of_its_rows_and_columns():
    mask = SliceMask.from_pixels(np.random.default_rng(3).random((17, 21)) < 0.6, 11, 5)
    pixels = mask.pixels_in(Box.whole((40, 50)))
    for line_at, wanted in (mask.row, pixels), (mask.column, pixels.T):
        for n, whole in enumerate(wanted):
            start, line = line_at(n)
            assert np.array_equal(start + np.flatnonzero(line), np.flatnonzero(whole))


def test_masks_are_equal_by_their_pixels_and_their_place():
    pixels = np.eye(9, dtype=bool)
    mask, padded = (
        SliceMask.from_pixels(pixels, 3, 4),
        SliceMask.from_pixels(np.pad(pixels, 2), 1, 2),
    )
    assert (mask, hash(mask)) == (padded, hash(padded))
    assert mask != SliceMask.from_pixels(pixels, 4, 3)


def test_overlap_is_counted_between_boxes_that_differ():
    first, second = (
        SliceMask.from_pixels(np.ones((4, 10), bool), 2, 3),
        SliceMask.from_pixels(np.ones((5, 4), bool), 4, 10),
    )
    assert (first.count_shared(second), first.dice(second)) == (6, 0.2)
    assert (first.count_shared(EMPTY_MASK), EMPTY_MASK.dice(EMPTY_MASK)) == (0, 0)
