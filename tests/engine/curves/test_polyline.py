"""Pairing the points of two lines by dynamic time warping."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from interslice.curves.polyline import match_dtw

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS)
def test_dtw_uses_every_point_in_order_and_beats_pairing_by_index(seed):
    random = np.random.default_rng(seed)
    lines = [np.column_stack([np.sort(random.random(12)), random.random(12)]) for _ in range(2)]
    pairs = match_dtw(*lines)
    for given_line, paired in zip(lines, pairs, strict=True):
        assert_array_equal(np.unique(paired, axis=0), given_line)
        assert (np.diff(paired[:, 0]) >= 0).all()
    ours, plain = (np.linalg.norm(a - b, axis=1).sum() for a, b in (pairs, lines))
    assert ours <= plain + 1e-9


def test_long_lines_are_paired_whole_and_nearly_as_closely():
    first, second = (
        np.column_stack([x, 0 * x]) for x in (np.arange(20001.0), np.arange(9000, 20001.0))
    )
    a, b = match_dtw(first, second)
    assert_array_equal(np.unique(a, axis=0), first)
    assert_array_equal(np.unique(b, axis=0), second)
    assert np.abs(a - b)[a[:, 0] > 9000].max() < 60
