"""The masks of sheets and tracks, with and without a width."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import interslice
from drawn import BLANK_SHAPE, fill_by_shape, open_curve
from phantoms import SPACING, curve_file, dice, imaged

K, J, I = np.indices(BLANK_SHAPE)  # noqa: E741
SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS)
def test_a_track_with_a_radius_is_a_true_tube_however_it_leans(seed):
    random = np.random.default_rng(seed)
    (a, b), radius = random.uniform(5, 35, (2, 2)), random.uniform(1.5, 4)
    ends = np.array([[*a, 2], [*b, 12]])
    result = fill_by_shape(curve_file(open_curve(ends[0]), open_curve(ends[1]), radius=radius))
    start, along = ends[0] * SPACING, (ends[1] - ends[0]) * SPACING
    offsets = np.stack([I, J, K], axis=-1) * SPACING - start
    t = np.clip(offsets @ along / (along @ along), 0, 1)
    distances = np.linalg.norm(offsets - t[..., None] * along, axis=-1)
    assert result.voxels[(distances < radius - 0.05) & (K >= 2) & (K <= 12)].all()
    assert not result.voxels[(distances > max(radius, 1.4)) | (K < 2) | (K > 12)].any()
    assert result.structures[1].length == pytest.approx(np.linalg.norm(along))


@given(SEEDS)
def test_a_bare_track_is_one_unbroken_thread(seed):
    a, b = np.random.default_rng(seed).uniform(0, 39, (2, 2))
    voxels = fill_by_shape(curve_file(open_curve((*a, 3)), open_curve((*b, 7)))).voxels
    assert ndimage.label(voxels, np.ones((3, 3, 3)))[1] == 1
    assert voxels.sum() <= np.abs(a - b).sum() + 11


@given(SEEDS)
def test_a_bare_sheet_does_not_leak(seed):
    a, b, c, d = np.random.default_rng(seed).uniform(3, 36, 4)
    curves = curve_file(open_curve((0, a, 0), (49, b, 0)), open_curve((0, c, 20), (49, d, 20)))
    assert ndimage.label(fill_by_shape(curves).voxels == 0)[1] == 2


def test_thickness_is_measured_square_to_the_sheet():
    leaning = open_curve((0, 5, 0), (49, 5, 0)), open_curve((0, 35, 20), (49, 35, 20))
    result = fill_by_shape(curve_file(*leaning, thickness=6))
    rise, run = 30 * SPACING[1], 20 * SPACING[2]
    distances = np.abs((J - 5) * SPACING[1] * run - K * SPACING[2] * rise) / np.hypot(rise, run)
    assert dice(result.voxels[2:-2], distances[2:-2] <= 3) > 0.995
    assert result.structures[1].area == pytest.approx(49 * SPACING[0] * np.hypot(rise, run))


@pytest.mark.parametrize("method", ["paths", "shape"])
@pytest.mark.parametrize(
    "curves",
    [
        [open_curve((0, 0, 0)), open_curve((49, 39, 2))],
        [open_curve((-9, -9, 0), (60, 45, 0)), open_curve((3, 3, 9), (3.01, 3, 9))],
        [
            open_curve((5, 5, 3), (9, 9, 3)),
            open_curve((5, 5, 4), (9, 9, 4)),
            open_curve((9, 5, 8), (5, 9, 8)),
        ],
    ],
    ids=["further than the search", "past the edge, and tiny", "adjacent, and crossed"],
)
def test_awkward_lines_are_still_joined(curves, method):
    result = interslice.fill(imaged(np.zeros(BLANK_SHAPE)), curve_file(*curves), method=method)
    assert ndimage.label(result.voxels, np.ones((3, 3, 3)))[1] == 1
