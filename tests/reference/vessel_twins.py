"""Plain NumPy twins of the kernels that work on volumes. Vectors are (x, y, z)."""

import numpy as np
from scipy import ndimage

from interslice_kernels.orientation import FILTER_DIRECTIONS, quadrature_filters

OFFSETS = [np.array(each) - 1 for each in np.ndindex(3, 3, 3) if each != (1, 1, 1)]


def shifted(volume, offset, mode="edge"):
    """The value at each voxel plus `offset`."""
    place = tuple(
        slice(1 + by, 1 + by + n) for by, n in zip(offset[::-1], volume.shape, strict=True)
    )
    return np.pad(volume, 1, mode)[place]


def blur(volume, sigma, radius):
    return ndimage.gaussian_filter(volume, sigma, mode="nearest", radius=radius, axes=(0, 1, 2))


def dilate(volume, radius):
    return ndimage.maximum_filter(volume, 2 * radius + 1, mode="nearest")


def gradient(volume):
    return (
        np.stack([shifted(volume, d) - shifted(volume, -d) for d in np.eye(3, dtype=int)], -1) / 2
    )


def hessian(volume):
    def curvature(offset):
        return shifted(volume, offset) + shifted(volume, -offset) - 2 * volume

    def element(a, b):
        return curvature(a) if a @ b else (curvature(a + b) - curvature(a - b)) / 4

    axes = np.eye(3, dtype=int)
    return np.stack([np.stack([element(a, b) for b in axes], -1) for a in axes], -1)


def gradient_tensor(volume):
    slopes = 2 * gradient(blur(volume, 0.7, 2))
    return blur(slopes[..., None] * slopes[..., None, :], 1.5, 3)


def quadrature_tensor(volume):
    tensor = 0
    for taps, n in zip(quadrature_filters(), FILTER_DIRECTIONS, strict=True):
        response = ndimage.convolve(np.pad(volume, 2, "edge"), taps)[2:-2, 2:-2, 2:-2]
        tensor += np.abs(response)[..., None, None] * (1.25 * np.outer(n, n) - 0.25 * np.eye(3))
    return blur(tensor, 1, 1)


def frames(tensors):
    """The vectors of the smallest and the middle eigenvalue."""
    return np.moveaxis(np.linalg.eigh(tensors)[1][..., :2], -1, 0)


def packed(vectors):
    return (np.round(127 * vectors) @ [1, 256, 65536]).astype(np.float32)


def unpacked(floats):
    whole = floats.astype(int) + 128 * (1 + 256 + 65536)
    vectors = np.stack([whole >> shift & 255 for shift in (0, 8, 16)], -1) - 128
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def weight(frame, offset, prior):
    length = np.linalg.norm(offset)
    along, around = np.exp(-((1 - np.abs(frame @ offset / length)) ** 2) / (2 * prior.sigma_h**2))
    return np.exp(-(length**2) / (2 * prior.sigma_g**2)) * (
        prior.beta1 * along + prior.beta2 * around
    )


def smooth_along(volume, frame, prior, own):
    weights = [weight(frame, each, prior) for each in OFFSETS]
    total = sum(w * shifted(volume, each) for w, each in zip(weights, OFFSETS, strict=True))
    return (own * volume + total) / (own + sum(weights))


def support(inside, frame, prior):
    return sum(weight(frame, each, prior) * shifted(inside, each, "constant") for each in OFFSETS)


def icm_sweep(inside, costs, frame, prior, strength):
    """One whole sweep, as printed: every voxel is decided afresh."""
    return strength * support(inside, frame, prior) >= costs


def ridge_cores(volume, smooth, least, sure, sharpness, roundness):
    steepest, middle, _ = np.moveaxis(-np.linalg.eigvalsh(hessian(smooth)), -1, 0)
    is_round = (smooth > 0) & (middle > np.maximum(sharpness * smooth, roundness * steepest))
    return (volume > sure) | ((volume > least) & is_round)


def wall_margin(volume, peaks, wall):
    by_slope = wall.run * np.linalg.norm(gradient(volume), axis=-1)
    return volume / np.maximum(np.maximum(by_slope, wall.share * peaks), wall.least)


def core_levels(noise, level, rim, score, bright, border):
    least = np.full(noise.shape, np.inf)
    inner = tuple(slice(n, max(count - n, 0)) for n, count in zip(border, noise.shape, strict=True))
    least[inner] = score * noise[inner]
    return least, np.where(rim > 0, np.inf, np.maximum(bright - level, score * noise))


def pick_candidates(noise, margins, smooth, near, slow_scores, slow_margins, score, margin):
    scores, margins = smooth / noise, margins * near
    scores = np.where(slow_margins > 1, np.maximum(scores, slow_scores), scores)
    margins = np.where(slow_margins > 1, np.maximum(margins, slow_margins), margins)
    return scores, margins * ((margins > margin) & (scores > score))
