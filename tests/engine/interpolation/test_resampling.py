"""Resampling slices onto another lattice, on the device."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from interslice.interpolation.resampling import Lattice, Resampler


@given(st.floats(0.3, 4), st.floats(0.3, 4), st.floats(5, 9))
def test_resampling_keeps_a_ramp_in_place(runtime, step_y, step_x, corner):
    target = Lattice((6, 7), (corner, 2 * corner), (step_y, step_x))
    y, x = np.indices((50, 60))
    points = target.to_slice(np.argwhere(np.ones((6, 7)))[:, ::-1])
    for ramp, wanted in (x, points[:, 0]), (y, points[:, 1]):
        planes = Resampler(runtime, Lattice((50, 60)), target).upload([ramp[None]])
        assert_allclose(runtime.download(planes).ravel(), wanted, atol=0.1)
