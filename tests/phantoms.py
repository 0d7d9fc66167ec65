"""Generated volumes whose right answer is known."""

import numpy as np
from scipy import ndimage

from interslice import Volume
from interslice.grid import Grid

SPACING = (0.7, 0.9, 2.5)


def dice(a, b):
    a, b = np.asarray(a) > 0, np.asarray(b) > 0
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def texture(shape, seed=0, sigma=2.0):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), sigma)
    return (smooth / smooth.std()).astype(np.float32)


def circle(x, y, radius, count=60):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def only_slices(labels, slices, dimension=0):
    keys = np.zeros_like(labels)
    np.moveaxis(keys, dimension, 0)[list(slices)] = np.moveaxis(labels, dimension, 0)[list(slices)]
    return keys


def imaged(truth, spacing=SPACING, noise=10):
    """A noisy scan of a mask, away from the origin."""
    voxels = 100 + 200 * ndimage.gaussian_filter(truth.astype(float), (0, 0.6, 0.6))
    voxels += noise * np.random.default_rng(1).standard_normal(truth.shape)
    affine = np.diag([*spacing, 1.0])
    affine[:3, 3] = (-20, 35, 110)
    return Volume(voxels.astype(np.int16), grid=Grid(truth.shape, affine))


class BentTube:
    """Leaves the straight line between slices 3 and 21, so blending their shapes misses it."""

    shape, radius = (25, 64, 80), 10

    def __init__(self):
        k, j, i = np.ogrid[: self.shape[0], : self.shape[1], : self.shape[2]]
        x, y = self.centre(k)
        self.truth = np.hypot(i - x, j - y) < self.radius
        self.volume = imaged(self.truth)

    @staticmethod
    def centre(k):
        return 28 + 13 * np.sin((k - 3) * np.pi / 18), 24 + 0.5 * k

    def outline(self, k, count=60):
        return circle(*self.centre(k), self.radius, count)
