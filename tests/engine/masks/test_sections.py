import numpy as np
import pytest

from interslice.curves.contours import mask_outlines, outline_edges
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import EMPTY, SliceMask
from interslice.masks.stack import SliceIndex

GRID = Grid((13, 21, 30), np.eye(4))


def speckled(random, shape):
    top, left = (int(random.integers(side)) for side in shape)
    height, width = random.integers(1, (shape[0] - top + 1, shape[1] - left + 1))
    return SliceMask.of(random.random((height, width)) < 0.6, top, left)


@pytest.mark.parametrize("drawn_along", ["i", "j", "k", "ijk"])
def test_a_section_is_that_slice_of_the_whole_volume(drawn_along):
    random = np.random.default_rng(0)
    masks = {
        SliceIndex(axis, int(n)): speckled(random, GRID.slice_shape(axis)) if n % 7 else EMPTY
        for axis in map(Axis, drawn_along)
        for n in random.permutation(GRID.count(axis))[:9]
    }
    voxels = np.zeros(GRID.shape, bool)
    for (axis, n), mask in masks.items():
        axis.slices(voxels)[n][mask.box] |= mask.pixels()
    for axis in Axis:
        for n, pixels in enumerate(axis.slices(voxels)):
            assert np.array_equal(read_section(masks, GRID, SliceIndex(axis, n)), pixels)


@pytest.mark.parametrize("seed", range(8))
def test_edges_are_the_pieces_of_the_outlines(seed):
    def unordered(edges):
        return sorted(sorted(map(tuple, np.round(each, 3).tolist())) for each in edges)

    mask = speckled(np.random.default_rng(seed), (40, 50))
    pieces = [np.stack([line, np.roll(line, 1, axis=0)], axis=1) for line in mask_outlines(mask)]
    assert unordered(outline_edges(mask)) == unordered(np.concatenate(pieces))


def test_a_mask_gives_each_of_its_rows_and_columns():
    mask = speckled(np.random.default_rng(3), (40, 50))
    pixels = mask.within(Box.whole((40, 50)))
    for line_at, wanted in (mask.row, pixels), (mask.column, pixels.T):
        for n, whole in enumerate(wanted):
            start, line = line_at(n)
            assert np.array_equal(start + np.flatnonzero(line), np.flatnonzero(whole))
