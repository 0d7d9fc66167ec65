"""Keeping and removing trees by clicks."""

import numpy as np
import pytest

from interslice.image.volume import Volume
from interslice.vessels.result import VesselResult
from interslice.vessels.tree_selection import TreeSelection, TreeSelector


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
