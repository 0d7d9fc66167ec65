"""A subject that no flip, turn or shift leaves alike, on grids of any orientation."""

from itertools import permutations, product

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy.spatial.transform import Rotation

from interslice import Volume
from interslice.image.grid import Grid

CENTRE = np.array([-20.3, 35.1, 110.2])
LPS = np.array([-1, -1, 1])
# Each label's offset in RAS and its radius: a ball, and markers to the left, front and head.
BALLS = {1: ((0, 0, 0), 7), 4: ((-12, 0, 0), 4), 9: ((0, 11.5, 0), 3.4), 300: ((0, 0, 12), 4.4)}
AXIS_ORDERS = [
    np.eye(3)[:, order] * signs
    for order in permutations(range(3))
    for signs in product((1, -1), repeat=3)
]


def grid_of(directions, spacing=(0.7, 0.9, 2.5), size=(56, 44, 18)):
    """Return a grid around the subject. `directions` has a column for each of i, j and k."""
    steps = directions * spacing
    return Grid(tuple(size[::-1]), from_matvec(steps, CENTRE - steps @ (np.array(size) - 1) / 2))


def random_grid(seed, right_handed=False):
    """Return an oblique grid of random spacing that holds the whole subject."""
    random = np.random.default_rng(seed)
    spacing = random.uniform((0.6, 0.6, 1), (1.3, 1.3, 2.5)).round(3)
    mirror = 1 if right_handed else random.choice([1, -1])
    turn = Rotation.random(random_state=seed).as_matrix() * (1, 1, mirror)
    return grid_of(turn, spacing, (np.ceil(37 / spacing).astype(int) + np.arange(3)).tolist())


def labels_at(points):
    """Return the subject's label at each RAS point."""
    labels = np.zeros(points.shape[:-1], np.uint16)
    for label, (offset, radius) in BALLS.items():
        labels[np.linalg.norm(points - CENTRE - offset, axis=-1) < radius] = label
    return labels


def points_of(grid):
    """Return the RAS position of every voxel, as [k, j, i, xyz]."""
    return apply_affine(grid.affine, np.moveaxis(np.indices(grid.shape)[::-1], 0, -1))


def labels_on(grid):
    """Return the subject as a label volume on a grid."""
    return Volume(labels_at(points_of(grid)), grid=grid)


def assert_in_place(lps_points, label, within=0.7):
    """Assert that points are centred on a label's ball, `within` so many mm, and lie near it."""
    offset, radius = BALLS[label]
    assert np.linalg.norm(lps_points.mean(axis=0) * LPS - CENTRE - offset) < within
    assert np.linalg.norm(lps_points * LPS - CENTRE - offset, axis=1).max() < radius + 3 * within
