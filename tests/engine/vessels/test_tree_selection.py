"""Keeping and removing trees by clicks."""

import numpy as np
import pytest

from interslice.image.volume import Volume
from interslice.vessels.result import VesselResult, WallDepths
from interslice.vessels.tree_selection import (
    TreeSelection,
    TreeSelector,
    find_nearest_voxel,
    keep_voxels,
    select_largest,
)


@pytest.mark.parametrize(
    ("clicks", "kept"),
    [
        ([], "111"),
        ([(0, False)], "011"),
        ([(0, False), (0, True)], "100"),
        ([(1, True)], "010"),
        ([(1, True), (2, True), (1, False)], "001"),
        ([(3, True)], "111"),
    ],
)
def test_clicks_keep_and_remove_trees(clicks, kept):
    selections = [TreeSelection((10 * tree + 1, 0, 0), keeps) for tree, keeps in clicks]
    result = VesselResult(np.array([0, 10, 20]), np.arange(3))
    flags = TreeSelector(result, Volume(np.zeros((1, 1, 40)))).select(selections)
    assert "".join(str(int(flag)) for flag in flags) == kept


def test_a_click_that_misses_goes_to_the_vessel_that_is_nearest_in_millimetres():
    volume = Volume(np.zeros((2, 1, 4)), (0.5, 0.5, 3))
    assert find_nearest_voxel(VesselResult(np.array([2, 4])), (0, 0, 0), volume) == 0


def test_the_largest_trees_are_numbered_anew_and_keep_the_wall():
    indices = np.array([0, 2, 3, 4, 6, 7])
    wall = WallDepths(indices, np.ones(6, np.float32))
    result = VesselResult(indices, np.array([0, 1, 1, 1, 2, 2]), ("A note.",), wall)
    largest = keep_voxels(result, select_largest(result, 2), (1, 1, 8))
    assert (largest.indices.tolist(), largest.trees.tolist()) == ([2, 3, 4, 6, 7], [0, 0, 0, 1, 1])
    assert (largest.notes, largest.wall is wall) == (("A note.",), True)
