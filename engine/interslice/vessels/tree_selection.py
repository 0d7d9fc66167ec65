"""Keeps or removes whole trees, by voxels that stay meaningful when the vessels grow again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from interslice._typing import BoolArray, Voxel
from interslice.vessels.icm import VesselResult

_REACH = 2


class TreeSelection(NamedTuple):
    voxel: Voxel
    keeps: bool


def tree_near(found: VesselResult, voxel: Voxel, shape: tuple[int, int, int]) -> int | None:
    """The tree of the nearest voxel of a final result, if one is within two steps."""
    if found.trees is None or not len(found.trees):
        return None
    offsets = np.indices((2 * _REACH + 1,) * 3).reshape(3, -1) - _REACH
    offsets = offsets[:, (offsets**2).sum(axis=0).argsort(kind="stable")]
    around = np.ravel_multi_index(tuple(offsets + np.array(voxel[::-1])[:, None]), shape, "clip")
    places = np.minimum(np.searchsorted(found.indices, around), len(found.indices) - 1)
    hits = places[found.indices[places] == around]
    return int(found.trees[hits[0]]) if len(hits) else None


def select_trees(
    found: VesselResult, choices: Sequence[TreeSelection], shape: tuple[int, int, int]
) -> BoolArray:
    """A tree follows its latest choice. Keeping one that was in already drops the unchosen."""
    kept, is_selecting = np.ones(found.tree_count, bool), False
    for voxel, keeps in choices:
        if (tree := tree_near(found, voxel, shape)) is not None:
            if keeps and kept[tree] and not is_selecting:
                kept[:], is_selecting = False, True
            kept[tree] = keeps
    return kept
