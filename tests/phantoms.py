"""Generated volumes whose right answer is known."""

import numpy as np
from scipy import ndimage

from interslice import Volume
from interslice.image.grid import Grid

SPACING = (0.7, 0.9, 2.5)


def dice(a, b):
    """Return the Dice of two masks, or of all the labels of two label volumes."""
    a, b = np.asarray(a) > 0, np.asarray(b) > 0
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def texture(shape, seed=0, sigma=2.0):
    """Smooth noise with a standard deviation of 1."""
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), sigma)
    return (smooth / smooth.std()).astype(np.float32)


def circle(x, y, radius, count=60):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def only_slices(labels, slices, dimension=0):
    """Return a copy of the labels that is empty on all other slices."""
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
    """A tube that leaves the straight line between slices 3 and 21, so blending misses it."""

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


def striped_cross():
    """A turning cross that differs from its background only in the angle of its stripes."""
    k, j, i = np.ogrid[:50, :150, :150]
    x, y = i - 75 - 14 * np.sin(k / 8), j - 60 - 0.6 * k
    turn = np.radians(0.9 * k)
    u, v = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    truth = (np.minimum(abs(u), abs(v)) < 11) & (np.maximum(abs(u), abs(v)) < 38)

    def stripes(x, y, degrees):
        angle = np.radians(degrees)
        return np.sin((x * np.cos(angle) + y * np.sin(angle)) * 2 * np.pi / 9)

    voxels = np.where(truth, stripes(x, y, 45), stripes(i, j, 30))
    return Volume(voxels + 0.1 * np.random.default_rng(2).standard_normal(truth.shape)), truth


def tube_and_decoy():
    """A thin tube that ends far from where it starts, and a brighter one on the straight way."""
    k, j, i = np.ogrid[:25, :64, :80]
    truth = np.hypot(i - 22 - 1.5 * k, j - 36 + 11 * np.sin(k * np.pi / 24)) < 3.5
    decoy = np.broadcast_to(np.hypot(i - 40, j - 35) < 4, truth.shape)
    return imaged(truth + 1.6 * decoy, (1, 1, 1)), truth, decoy


def branch():
    """A tube that parts into two."""
    k, j, i = np.ogrid[:25, :64, :80]
    return (np.hypot(i - 40 - 0.7 * k, j - 32) < 9) | (np.hypot(i - 40 + 0.7 * k, j - 32) < 9)


def ring():
    """A hollow tube that drifts sideways."""
    k, j, i = np.ogrid[:25, :64, :80]
    return abs(np.hypot(i - 30 - 0.5 * k, j - 32) - 15) < 4


def faint_ball():
    """A ball whose end slices are small caps, and whose edge no single voxel shows for noise."""
    k, j, i = np.ogrid[:25, :80, :80]
    truth = (2.5 * (k - 12)) ** 2 + (j - 38) ** 2 + (i - 42 - 0.3 * k) ** 2 < 23**2
    return imaged(truth, (1, 1, 2.5), noise=150), truth


def wavy_sheet(x, k):
    """The y of a sheet that bulges and drifts between slices 0 and 24."""
    return 26 + 4 * np.sin(x / 9 + k / 10) + 7 * np.sin(k * np.pi / 24)


def sheet_image():
    """A scan of the wavy sheet as a thin bright wall."""
    k, j, i = np.ogrid[:25, :64, :80]
    return imaged(np.exp(-0.5 * ((j - wavy_sheet(i, k)) / 1.5) ** 2), (1, 1, 2))


def winding_point(k):
    """The x and y of a point that winds through the slices."""
    return 20.3 + 1.3 * k + 3 * np.sin(k / 4), 24.6 + 9 * np.sin(k * np.pi / 24)


def point_image():
    """A scan of the winding point as a thin bright vessel."""
    k, j, i = np.ogrid[:25, :64, :80]
    x, y = winding_point(k)
    return imaged(np.exp(-0.5 * (np.hypot(i - x, j - y) / 2) ** 2), (1, 1, 2), noise=5)


def sheet_curve(k, first=8, last=72):
    return {
        "closed": False,
        "points": [[x, wavy_sheet(x, k), k] for x in range(first, last + 1, 4)],
    }


def point_curve(k):
    return {"points": [[*winding_point(k), k]]}


def loop_curve(x, y, k, radius):
    return {"closed": True, "points": [[*point, k] for point in circle(x, y, radius, 12).tolist()]}


def curve_file(*curves, **options):
    """The contents of a curve file that has one structure."""
    return {"structures": [{"curves": list(curves), **options}]}


def organs(side, depth, count=20):
    """The voxels and labels of a winding organ, label 1, among thin ones. All span the scan."""
    k, j, i = np.ogrid[:depth, :side, :side]
    sway = side / 40 * np.sin(2 * np.pi * k / depth)
    labels = np.zeros((depth, side, side), np.uint8)
    for n in range(count):
        distance, radius = (0.38 * side, 0.04 * side) if n else (0, 0.22 * side)
        x, y = side / 2 + distance * np.array([np.cos(n / 3.1), np.sin(n / 3.1)])
        labels[(i - x - sway) ** 2 + (j - y) ** 2 < radius**2] = n + 1
    return (150 * (labels > 0) + 25 * texture(labels.shape)).astype(np.int16), labels
