"""A small angiogram of an artery, a vein that touches it, and a thin vessel that does not."""

import numpy as np
from scipy import ndimage

from interslice import Volume

ARTERY, VEIN, THIN = (20, 24, 8), (28, 24, 22), (46, 40, 15)


def _make_scan():
    _, y, x = np.indices((32, 56, 60))
    tubes = (ARTERY, 4.2), (VEIN, 4.2), (THIN, 2.5)
    blood = np.any([np.hypot(x - i, y - j) < radius for (i, j, _), radius in tubes], axis=0)
    noise = np.random.default_rng(0).normal(100, 6, x.shape)
    return Volume((noise + ndimage.gaussian_filter(200.0 * blood, 0.6)).astype(np.int16))


SCAN = _make_scan()


def list_kept(vessels):
    """Return "101" if the vein alone is absent, and so on. None may be there in part."""
    shares = [vessels.voxels[4:-4, j, i].mean() for i, j, _ in (ARTERY, VEIN, THIN)]
    assert set(shares) <= {0, 1}
    return "".join(str(int(share)) for share in shares)
