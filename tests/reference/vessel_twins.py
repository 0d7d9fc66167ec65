"""Plain NumPy twins of the kernels that work on volumes. Vectors are (x, y, z)."""

import numpy as np
from scipy import ndimage

from interslice_kernels.orientation import (
    DEFAULT_TENSOR,
    FILTER_DIRECTIONS,
    design_quadrature_filters,
)

OFFSETS = [np.array(index) - 1 for index in np.ndindex(3, 3, 3) if index != (1, 1, 1)]


def shift(volume, offset, mode="edge"):
    """Return the value at each voxel plus `offset`."""
    place = tuple(
        slice(1 + by, 1 + by + n) for by, n in zip(offset[::-1], volume.shape, strict=True)
    )
    return np.pad(volume, 1, mode)[place]


def blur(volume, sigma, radius):
    return ndimage.gaussian_filter(volume, sigma, mode="nearest", radius=radius, axes=(0, 1, 2))


def dilate(volume, radius):
    return ndimage.maximum_filter(volume, 2 * radius + 1, mode="nearest")


def gradient(volume):
    return np.stack([shift(volume, d) - shift(volume, -d) for d in np.eye(3, dtype=int)], -1) / 2


def hessian(volume):
    def curvature(offset):
        return shift(volume, offset) + shift(volume, -offset) - 2 * volume

    def element(a, b):
        return curvature(a) if a @ b else (curvature(a + b) - curvature(a - b)) / 4

    axes = np.eye(3, dtype=int)
    return np.stack([np.stack([element(a, b) for b in axes], -1) for a in axes], -1)


def compute_gradient_tensor(volume, parameters=DEFAULT_TENSOR):
    slopes = 2 * gradient(blur(volume, parameters.gradient_sigma, 2))
    return blur(slopes[..., None] * slopes[..., None, :], parameters.gradient_window_sigma, 3)


def compute_quadrature_tensor(volume, parameters=DEFAULT_TENSOR):
    tensor = 0
    for taps, n in zip(design_quadrature_filters(parameters), FILTER_DIRECTIONS, strict=True):
        response = ndimage.convolve(np.pad(volume, 2, "edge"), taps)[2:-2, 2:-2, 2:-2]
        tensor += np.abs(response)[..., None, None] * (1.25 * np.outer(n, n) - 0.25 * np.eye(3))
    return blur(tensor, parameters.quadrature_window_sigma, 1)


def compute_frames(tensors):
    """Return the eigenvectors of the smallest and the middle eigenvalue."""
    return np.moveaxis(np.linalg.eigh(tensors)[1][..., :2], -1, 0)


def pack(vectors):
    return (np.round(127 * vectors) @ [1, 256, 65536]).astype(np.float32)


def unpack(floats):
    whole = floats.astype(int) + 128 * (1 + 256 + 65536)
    vectors = np.stack([whole >> bits & 255 for bits in (0, 8, 16)], -1) - 128
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def weigh_neighbour(frame, offset, prior):
    length = np.linalg.norm(offset)
    along, around = np.exp(-((1 - np.abs(frame @ offset / length)) ** 2) / (2 * prior.sigma_h**2))
    return np.exp(-(length**2) / (2 * prior.sigma_g**2)) * (
        prior.beta1 * along + prior.beta2 * around
    )


def smooth_along(volume, frame, prior, own_weight):
    weights = [weigh_neighbour(frame, offset, prior) for offset in OFFSETS]
    total = sum(
        weight * shift(volume, offset) for weight, offset in zip(weights, OFFSETS, strict=True)
    )
    return (own_weight * volume + total) / (own_weight + sum(weights))


def sum_support(inside, frame, prior):
    return sum(
        weigh_neighbour(frame, offset, prior) * shift(inside, offset, "constant")
        for offset in OFFSETS
    )


def icm_sweep(inside, costs, frame, prior, strength):
    """Run one whole sweep as the paper prints it, in which every voxel is decided afresh."""
    return strength * sum_support(inside, frame, prior) >= costs


def find_ridge_cores(volume, smooth, weak, strong, parameters):
    steepest, middle, _ = np.moveaxis(-np.linalg.eigvalsh(hessian(smooth)), -1, 0)
    min_curvature = np.maximum(parameters.sharpness * smooth, parameters.roundness * steepest)
    return (volume > strong) | ((volume > weak) & (smooth > 0) & (middle > min_curvature))


def compute_wall_margin(volume, peaks, min_level, peak_fraction, run):
    by_slope = run * np.linalg.norm(gradient(volume), axis=-1)
    return volume / np.maximum(np.maximum(by_slope, peak_fraction * peaks), min_level)


def compute_core_levels(noise, background, rim, min_score, bright, border):
    weak = np.full(noise.shape, np.inf)
    inner = tuple(slice(n, max(count - n, 0)) for n, count in zip(border, noise.shape, strict=True))
    weak[inner] = min_score * noise[inner]
    return weak, np.where(rim > 0, np.inf, np.maximum(bright - background, min_score * noise))


def pick_candidates(noise, margins, smooth, near, slow_scores, slow_margins, min_score, min_margin):
    scores, margins = smooth / noise, margins * near
    scores = np.where(slow_margins > 1, np.maximum(scores, slow_scores), scores)
    margins = np.where(slow_margins > 1, np.maximum(margins, slow_margins), margins)
    return scores, np.where((margins > min_margin) & (scores > min_score), margins, 0)
