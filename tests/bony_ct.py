"""Generated CTs in which an artery and a bone are hard to tell apart."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

_SIZE = 72, 60, 60  # In millimetres, along z, y and x.


class BonyCt(NamedTuple):
    """A scan in Hounsfield units. `lumen` and `bone` leave out the voxels that they share."""

    voxels: np.ndarray
    spacing: tuple
    lumen: np.ndarray
    bone: np.ndarray
    click: tuple


def bony_ct(kind, level, spacing=(0.8, 0.8, 1), noise=15, cortex=900, marrow=190):
    """Make a wide artery along z, with a bone that the scan's edges cut open.

    The artery is `"touching"` the bone, or `"ringed"` by calcium too, or also `"narrowed"`. Or its
    branch of 5 mm runs through a `"canal"` in the bone, or one of 3.5 mm through a `"foramen"`.
    """
    fine = [np.arange(0, size, 0.5, np.float32) for size in _SIZE]
    z, y, x = np.ix_(*fine)
    has_branch = kind in ("canal", "foramen")
    aorta = np.hypot(x - 30, y - (14.5 if not has_branch else 10)) - 8 + 0 * z
    bone = np.maximum(np.hypot(x - 30, (y - 41) * 1.2) - 21, 26 - z)
    if kind == "narrowed":
        aorta += 5.5 * np.exp(-(((z - 24) / 4) ** 2))
    artery, wall = aorta, 1
    if has_branch:
        radius, wall = (2.5, 0.3) if kind == "canal" else (1.75, 1)
        course = np.hypot(x - 24 - z / 7, y - 42) - radius
        link = np.maximum(np.hypot(x - 26, z - 10) - radius, np.abs(y - 26) - 16)
        artery = np.minimum(aorta, np.minimum(np.maximum(course, 9 - z), link))
    bone = np.maximum(bone, wall - artery)
    calcium = (kind in ("ringed", "narrowed")) & (aorta > 0) & (aorta < 2) & (z > 20)
    rng = np.random.default_rng(0)
    grain = ndimage.gaussian_filter(rng.standard_normal(bone.shape, np.float32), 2)
    parts = [artery < 0, calcium, bone < -1.5, bone < 0]
    image = np.select(parts, [level, 900, marrow + 45 * grain / grain.std(), cortex], 40)
    steps = np.array(spacing[::-1])
    picks = np.ix_(
        *(
            np.arange(0, len(at) - 1, 2 * step).round().astype(int)
            for at, step in zip(fine, steps, strict=True)
        )
    )
    voxels = ndimage.gaussian_filter(image, np.maximum(steps, 1))[picks]
    voxels = (voxels + rng.normal(0, noise, voxels.shape)).astype(np.int16)
    click = tuple(round(at / step) for at, step in zip((30, 12, 6), spacing, strict=True))
    return BonyCt(voxels, spacing, artery[picks] < -0.7, (bone[picks] < -0.7), click)
