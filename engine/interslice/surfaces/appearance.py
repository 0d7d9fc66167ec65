"""What the intensities say about a structure. They run from about 0 to 1."""

import math

import numpy as np
from scipy import ndimage

from interslice.masks import Bools
from interslice_kernels.runtime import Floats

_BINS = 64
_RARE = 0.003
_ON_OUTLINE = 0.6
_OFF_OUTLINE = (2, 7)
_MOST_VISIBLE = 1.5
_EDGE_CONTRAST = 0.08
_ANCHOR = 0.1
_ACROSS_SLICES = 4
_RELAXATIONS = 8


def log_ratios(images: Floats, within: Bools, around: Bools) -> Floats:
    """For each pixel, how much more often its intensity occurs around the structure than within."""
    bins = np.clip((images + 0.25) * (_BINS / 1.5), 0, _BINS - 1).astype(np.uint8)
    inner, outer = (
        ndimage.gaussian_filter1d(np.bincount(each, minlength=_BINS) / max(each.size, 1), 0.7)
        for each in (bins[within], bins[around])
    )
    ratios: Floats = np.log((outer + _RARE) / (inner + _RARE)).astype(np.float32)[bins]
    return ratios


def visibility(keys: list[tuple[Floats, Floats]]) -> float:
    """The log of how much steeper the images are across their keys' outlines than nearby.

    Each key is an image and a signed distance. 0 means that the image does not show the outline.
    """
    found = expected = 1e-3
    for image, distance in keys:
        slope = np.abs((_gradient(image, 0.9) * _gradient(distance, 1)).sum(axis=0))
        away = np.abs(distance) - np.abs(distance).min()
        on, off = away < _ON_OUTLINE, (away > _OFF_OUTLINE[0]) & (away < _OFF_OUTLINE[1])
        found += float(slope[on].sum())
        expected += float(slope[off].mean() * on.sum()) if off.any() else 0
    return min(max(math.log(found / expected), 0), _MOST_VISIBLE)


def relaxed(belief: Floats, images: Floats, slice_step: float) -> Floats:
    """Let a stack's voxels pull on neighbours that look like them. Its end slices stay fixed."""
    links = [1 / (1 + (np.diff(images, axis=n) / _EDGE_CONTRAST) ** 2) ** 2 for n in range(3)]
    links[0] *= _ACROSS_SLICES / max(slice_step, 0.5)

    def pull(values: Floats) -> Floats:
        total = np.zeros_like(values)
        for axis, link in enumerate(links):
            to, of, weight = (np.moveaxis(each, axis, 0) for each in (total, values, link))
            to[1:] += weight * of[:-1]
            to[:-1] += weight * of[1:]
        return total[1:-1]

    anchor, share = _ANCHOR * belief[1:-1], 1 / (_ANCHOR + pull(np.ones_like(belief)))
    result = belief.copy()
    for _ in range(_RELAXATIONS):
        result[1:-1] = (anchor + pull(result)) * share
    return result


def _gradient(image: Floats, sigma: float) -> Floats:
    orders = (0, 1), (1, 0)
    return np.array([ndimage.gaussian_filter(image, sigma, n, mode="nearest") for n in orders])
