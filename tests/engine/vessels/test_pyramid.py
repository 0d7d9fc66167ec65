"""Changes of resolution, and the median filter of blocks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

from interslice.image.box import Box
from interslice.vessels.pyramid import downsample, median_filter, upsample

seeds, shapes = st.integers(0, 999), st.tuples(*[st.integers(1, 9)] * 3)


def test_downsampling_and_upsampling_keep_a_slope_in_place(runtime):
    slope = np.tensordot([1, -2, 3], np.indices((8, 12, 10)), 1).astype(np.float32)
    inner = Box.between((1, 3, 1), (7, 9, 9))
    restored = runtime.download(upsample(runtime, downsample(slope), 2, inner))
    assert_allclose(restored, slope[inner], atol=1e-4)


@pytest.mark.filterwarnings("ignore:All-NaN")
@given(seeds, shapes, st.tuples(*[st.integers(1, 15)] * 3), st.booleans())
def test_medians_leave_out_unknown_blocks(seed, shape, radii, repeat_border):
    rng = np.random.default_rng(seed)
    blocks = rng.random(shape, np.float32)
    blocks[rng.random(shape) < 0.4] = np.nan
    expected, mode = blocks, "nearest" if repeat_border else "constant"
    for axis, radius in enumerate(radii):
        size = np.where(np.arange(3) == axis, 2 * radius + 1, 1)
        expected = ndimage.generic_filter(expected, np.nanmedian, size, mode=mode, cval=np.nan)
    assert_allclose(median_filter(blocks, radii, repeat_border), expected, atol=1e-6)
