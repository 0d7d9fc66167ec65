"""Keeps or removes whole trees of vessels, as the user clicks them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from interslice._typing import BoolArray, Voxel
from interslice.vessels.result import VesselResult

_CLICK_RADIUS = 2  # By how many voxels, along each axis, a click may miss its tree.


class TreeSelection(NamedTuple):
    """A click that keeps a tree or removes it.

    It holds a voxel, because the trees are numbered anew whenever the vessels grow again.
    """

    voxel: Voxel
    keeps: bool


def find_nearest_tree(
    result: VesselResult, voxel: Voxel, shape: tuple[int, int, int]
) -> int | None:
    """Return the number of the tree nearest to a voxel, if a final result has one close by."""
    if result.trees is None or not len(result.trees):
        return None
    offsets = np.indices((2 * _CLICK_RADIUS + 1,) * 3).reshape(3, -1) - _CLICK_RADIUS
    offsets = offsets[:, (offsets**2).sum(axis=0).argsort(kind="stable")]
    nearby = np.ravel_multi_index(tuple(offsets + np.array(voxel[::-1])[:, None]), shape, "clip")
    positions = np.minimum(np.searchsorted(result.indices, nearby), len(result.indices) - 1)
    hits = positions[result.indices[positions] == nearby]
    return int(result.trees[hits[0]]) if len(hits) else None


def select_trees(
    result: VesselResult, selections: Sequence[TreeSelection], shape: tuple[int, int, int]
) -> BoolArray:
    """Return for each tree whether it is kept after these clicks.

    All trees are kept at first, and each follows the last click on it. The first click that keeps
    a tree that was kept anyway removes all the others.
    """
    is_kept, has_removed_others = np.ones(result.tree_count, bool), False
    for voxel, keeps in selections:
        if (tree := find_nearest_tree(result, voxel, shape)) is not None:
            if keeps and is_kept[tree] and not has_removed_others:
                is_kept[:], has_removed_others = False, True
            is_kept[tree] = keeps
    return is_kept
