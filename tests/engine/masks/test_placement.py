"""Placing labels on the grid of an image, strictly or by resampling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nibabel.affines import apply_affine, from_matvec
from numpy.testing import assert_array_equal

from interslice import InputError, Volume
from interslice.image.box import Box
from interslice.image.grid import Grid
from interslice.masks.placement import are_grids_aligned, reorient_to_grid, resample_to_grid
from interslice.masks.rle import decode_runs, encode_runs
from voxels import blobs, grid_with, packed, unpacked

GRID = grid_with((9, 12, 10), (0.7, 0.9, 2.5))
SHAPE = (4, 6, 5)


def moved_grid(matrix, offset, shape=SHAPE):
    """Return a grid whose point (i, j, k) lies at `matrix @ point + offset` on `GRID`."""
    return Grid(shape, GRID.affine @ from_matvec(matrix, offset))


def nearest_voxels(inside, source):
    """Look up every voxel of `GRID` in `inside`, one by one."""
    targets = np.argwhere(np.ones(GRID.shape))[:, ::-1]
    points = apply_affine(np.linalg.inv(source.affine) @ GRID.affine, targets)
    indices = np.clip(np.rint(points[:, ::-1]).astype(int), -1, inside.shape) + 1
    return np.pad(inside, 1)[tuple(indices.T)].reshape(GRID.shape)


@given(
    st.integers(0, 10_000),
    st.permutations(range(3)),
    st.tuples(*[st.sampled_from([1, -1])] * 3),
    st.tuples(*[st.integers(2, 6) | st.integers(-9, 18)] * 3),
)
def test_every_way_agrees_on_aligned_grids(seed, order, signs, offset):
    inside, source = blobs(seed, SHAPE, 0), moved_grid(np.eye(3)[order] * signs, offset)
    inside[1, 2, 3] = True
    wanted, labels = nearest_voxels(inside, source), Volume(inside, grid=source)
    runs = encode_runs(packed(inside)).astype(float)
    masks, is_resampled, is_clipped = resample_to_grid(Box.whole(SHAPE), inside, source, GRID)
    assert_array_equal(unpacked(masks, GRID), wanted)
    assert (is_resampled, is_clipped) == (False, wanted.sum() < inside.sum())
    if is_clipped:
        with pytest.raises(InputError, match="The keys reach outside the image"):
            reorient_to_grid(labels, GRID, "keys")
        with pytest.raises(InputError, match="reach outside the image"):
            decode_runs(runs, source.affine, GRID)
    else:
        assert_array_equal(reorient_to_grid(labels, GRID, "keys"), wanted)
        assert decode_runs(runs, source.affine, GRID) == masks


@pytest.mark.parametrize(
    ("offset", "is_clipped"), [((2.13, 1.27, 3.31), False), ((8.1, 1, 3), True)]
)
def test_other_grids_are_resampled_or_refused(offset, is_clipped):
    inside, source = blobs(1, SHAPE, -0.5), moved_grid(np.diag([1.31, 0.83, 1.17]), offset)
    box = Box.between((1, 1, 0), SHAPE)
    inside[0] = inside[:, 0] = False
    resampled = resample_to_grid(box, inside[box], source, GRID)
    assert_array_equal(unpacked(resampled.masks, GRID), nearest_voxels(inside, source))
    assert (resampled.is_resampled, resampled.is_clipped) == (True, is_clipped)
    assert not are_grids_aligned(source, GRID)
    with pytest.raises(InputError, match="do not line up"):
        reorient_to_grid(Volume(inside, grid=source), GRID, "keys")


@pytest.mark.parametrize("is_flipped", [False, True])
def test_labels_that_cover_the_grid_are_not_copied(is_flipped):
    source = moved_grid(np.diag([-1, 1, 1]), (9, 0, 0), GRID.shape) if is_flipped else GRID
    labels = Volume(blobs(0, GRID.shape), grid=source)
    assert np.shares_memory(reorient_to_grid(labels, GRID, "keys"), labels.voxels)
