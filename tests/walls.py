"""Rings of vessel whose wall is known exactly, and the measure of a mesh against them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from interslice.image.grid import Grid
from interslice.image.wall import WallDepths
from interslice.mesh.from_structure import structure_to_mesh
from interslice.model.structure import Structure
from voxels import grid_with, packed

_BEND = 20  # The radius of a ring's centre line, in millimetres.


class Ring(NamedTuple):
    """A tilted torus on pixels of 1 mm, with the mask and the wall that a search would give."""

    radius: float
    centre: np.ndarray
    axis: np.ndarray
    grid: Grid
    inside: np.ndarray = None
    wall: WallDepths = None

    def measure_depth(self, points):
        """Return how far RAS points lie inside the true wall, in millimetres."""
        height = (offsets := points - self.centre) @ self.axis
        across = np.linalg.norm(offsets - height[..., None] * self.axis, axis=-1)
        return self.radius - np.hypot(across - _BEND, height)

    def measure_errors(self, mesh):
        """Return a mesh's error in diameter, by its volume, and its RMS distance from the wall."""
        radius = np.sqrt(mesh.volume / (2 * np.pi**2 * _BEND))
        samples = np.tensordot((3 * np.eye(3) + 1) / 6, mesh.corners, 1)
        areas = np.linalg.norm(mesh.normals, axis=1)
        squares = np.average((self.measure_depth(samples) ** 2).mean(axis=0), weights=areas)
        return 2 * (radius - self.radius), np.sqrt(squares)


def make_ring(radius, thickness=1, noise=0, seed=0, grain=0.6):
    """Make a ring whose depths, and so its mask, are off by `noise` voxels."""
    rng, side = np.random.default_rng(seed), 2 * (_BEND + radius) + 12
    grid = grid_with((int(side / thickness), int(side), int(side)), (1, 1, thickness))
    centre = side / 2 - rng.uniform(0, thickness + 1, 3)
    ring = Ring(radius, centre, Rotation.random(random_state=rng).apply([0, 0, 1]), grid)
    points = grid.to_ras(np.moveaxis(np.indices(grid.shape)[::-1], 0, -1).astype(float))
    depths = ring.measure_depth(points)
    slopes = [ring.measure_depth(points + 1e-4 * step) - depths for step in np.diag(grid.spacing)]
    errors = ndimage.gaussian_filter(rng.normal(size=grid.shape), grain)
    depths = depths * 1e-4 / np.linalg.norm(slopes, axis=0) + noise * errors / errors.std()
    return ring._replace(inside=depths > 0, wall=list_depths(depths))


def list_depths(depths):
    """Return the depths of the voxels that have a neighbour on the other side of the wall."""
    inside = depths > 0
    indices = np.flatnonzero(ndimage.binary_dilation(inside) & ~ndimage.binary_erosion(inside))
    return WallDepths(indices, np.clip(depths.ravel()[indices], -1, 1).astype(np.float32))


def make_mesh(inside, wall, grid):
    structure = Structure(1, "Vessels", voxels=packed(inside), wall=wall)
    return structure_to_mesh(structure, structure.masks, grid)
