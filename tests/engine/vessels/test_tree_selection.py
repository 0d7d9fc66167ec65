"""Keeping and removing trees by clicks."""

import numpy as np
import pytest

from interslice.vessels.result import VesselResult
from interslice.vessels.tree_selection import TreeSelection, select_trees


@pytest.mark.parametrize(
    ("clicks", "kept"),
    [
        ([], "111"),
        ([(0, False)], "011"),
        ([(0, False), (0, True)], "111"),
        ([(1, True)], "010"),
        ([(1, True), (2, True), (1, False)], "001"),
        ([(3, True)], "111"),
    ],
)
def test_clicks_keep_and_remove_trees(clicks, kept):
    selections = [TreeSelection((10 * tree + 1, 0, 0), keeps) for tree, keeps in clicks]
    flags = select_trees(VesselResult(np.array([0, 10, 20]), np.arange(3)), selections, (1, 1, 40))
    assert "".join(str(int(flag)) for flag in flags) == kept
