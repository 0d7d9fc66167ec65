"""Quantiles, judged by NumPy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from interslice.image.quantiles import quantiles


@given(
    st.integers(0, 999),
    st.integers(1, 50),
    st.floats(0, 1),
    st.sampled_from(["u1", "i4", "f4", "f8"]),
)
def test_quantiles_are_numpys(seed, count, fraction, dtype):
    values = np.random.default_rng(seed).uniform(0, 200, (count, 2)).astype(dtype)
    assert_allclose(
        quantiles(values, 0, fraction, 1), np.quantile(values, [0, fraction, 1]), rtol=1e-6
    )
