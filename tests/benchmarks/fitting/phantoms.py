"""Generated bodies and tubes, which keep a fit to real scans from failing on simple shapes."""

import numpy as np
from scipy import ndimage

from interslice import Volume

_SIDE = 100


def make_phantoms(count=24):
    """Yield an image and its labels for ellipsoids, bent tubes, and joined ellipsoids, in turn.

    Those are joined to a neck or a base that looks like them and is no part of them, as the great
    vessels and the liver are no part of a heart.
    """
    random = np.random.default_rng(0)
    k, j, i = (axis - _SIDE / 2 for axis in np.ogrid[:_SIDE, :_SIDE, :_SIDE])
    for n in range(count):
        stretch, lean = random.uniform(0.8, 1.3, 3), random.uniform(-0.25, 0.25, 2)
        from_axis = np.hypot(j - lean[0] * k - 5 * np.sin(k / 15), (i - lean[1] * k) * stretch[0])
        from_centre = np.sqrt((k / stretch[0]) ** 2 + (j / stretch[1]) ** 2 + (i / stretch[2]) ** 2)
        if n % 3 == 1:
            seen = truth = (from_axis < random.uniform(3, 9)) & (k > random.choice([-_SIDE, -38]))
        else:
            radius = random.uniform(8, 20) if n % 3 == 0 else random.uniform(13, 18)
            seen = truth = from_centre < radius
            if n % 6 == 5:
                seen = truth | (k < -0.7 * radius * stretch[0] - from_axis**2 / 200)
            elif n % 6 == 2:
                seen = truth | (from_axis < random.uniform(0.35, 0.6) * radius) & (k > 0)
        image = ndimage.gaussian_filter(seen * random.choice([-100.0, 100.0]), 0.7)
        image += ndimage.gaussian_filter(random.normal(0, random.uniform(0, 400), seen.shape), 4)
        image += random.normal(0, random.uniform(3, 35), seen.shape)
        yield Volume(image.astype(np.float32)), truth.astype(np.uint8)
