"""Joins the voxel that the user has clicked to the vessels that were found without it."""

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Voxel
from interslice.image.box import Box
from interslice.masks.dilation import dilate
from interslice.vessels.components import label_trees
from interslice.vessels.trees import contains

CLICK_RADIUS = 2
"""By how many voxels, along each axis, a click may miss its vessel."""

_Indices = NDArray[np.intp]


def find_path_to_vessels(found: _Indices, seed: Voxel, shape: tuple[int, ...]) -> _Indices | None:
    """Return the voxels from a seed to the nearest of `found`, or None if none is close by."""
    start = np.array(seed[::-1])[:, None]
    offsets = np.indices((2 * CLICK_RADIUS + 1,) * 3).reshape(3, -1) - CLICK_RADIUS
    offsets = offsets[:, (offsets**2).sum(axis=0).argsort(kind="stable")]
    hits = offsets[:, contains(found, np.ravel_multi_index(start + offsets, shape, "clip"))]
    if not hits.size:
        return None
    path = start + np.rint(hits[:, :1] * np.linspace(0, 1, CLICK_RADIUS + 1)).astype(np.intp)
    return np.unique(np.ravel_multi_index(path, shape, "clip"))


def extract_branch(
    more: _Indices, found: _Indices, seed: Voxel, shape: tuple[int, ...]
) -> _Indices:
    """Return the part of `more` that leads from a seed in it up to the vessels that were `found`.

    It does not go on along their walls, which lie a little further out in `more`.
    """
    points = np.unravel_index(more, shape)
    box = Box.between(np.min(points, axis=1), np.max(points, axis=1) + 1)
    marks = np.zeros(shape, bool)
    marks.ravel()[found] = True
    box = box.grow(CLICK_RADIUS, shape)
    marks[box] = dilate(marks[box], CLICK_RADIUS)
    apart = more[~marks.take(more)]
    trees = label_trees(apart, shape)
    own = trees[apart.searchsorted(np.ravel_multi_index(seed[::-1], shape))]
    marks[:] = False
    marks.ravel()[apart[trees == own]] = True
    marks[box] = dilate(marks[box], CLICK_RADIUS)
    return more[marks.take(more)]
