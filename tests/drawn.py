"""Curves for tests, as objects and as the entries of a curve file."""

import numpy as np

import interslice
from interslice.curves.spline import Curve
from phantoms import SPACING, circle

BLANK_SHAPE = (21, 40, 50)


def make_curve(points, **options):
    return Curve(tuple(map(tuple, np.asarray(points).tolist())), **options)


def star_points(seed):
    """Return the points of a star-shaped outline, which may leave a slice of 40 x 50 pixels."""
    random = np.random.default_rng(seed)
    return random.uniform(-5, 50, 2) + circle(0, 0, 1, 8) * random.uniform(9, 16, (8, 1))


def open_curve(*points, axis="k"):
    """Return a curve file's entry for an open curve or a single point."""
    return {"closed": False, "axis": axis, "points": [list(point) for point in points]}


def fill_by_shape(curves, volume=None):
    """Fill a curve file without regard to the image, which is blank by default."""
    if volume is None:
        volume = interslice.Volume(np.zeros(BLANK_SHAPE), SPACING)
    return interslice.fill(volume, curves, method="shape")
