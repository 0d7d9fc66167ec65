"""Makes masks for tests, and converts between whole arrays and the engine's stacks of slices."""

import numpy as np
from scipy import ndimage

from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.labelmap import merge_labels
from interslice.masks.stack import StructureMask, from_array


def grid_with(shape, spacing=(1, 1, 1)):
    return Grid(shape, np.diag([*spacing, 1.0]))


def packed(inside, axis=Axis.K):
    """Return a boolean volume as a stack of slices across `axis`."""
    return from_array(Box.whole(inside.shape), inside, axis)


def unpacked(masks, grid):
    """Return a stack of slices as a boolean volume."""
    return merge_labels(grid, {1: StructureMask(masks, {})}).voxels > 0


def blobs(seed, shape=(14, 22, 19), level=0.5):
    """Return smooth random shapes. A higher `level` makes them fewer and smaller."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), 1.3)
    return noise > level * noise.std()


def ball(shape, spacing, radius, centre=None):
    """Return the mask of a ball. `radius` is in millimetres, and `centre` is (i, j, k)."""
    centre = np.array(shape[::-1]) / 2 + 0.17 if centre is None else centre
    offsets = (np.moveaxis(np.indices(shape)[::-1], 0, -1) - centre) * spacing
    return np.linalg.norm(offsets, axis=-1) <= radius
