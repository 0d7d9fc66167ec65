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


def smooth_along(volume, axes, cell, prior):
    """`axes` has a direction for each `cell` of voxels."""
    axes = axes[np.ix_(*(np.arange(n) // step for n, step in zip(volume.shape, cell, strict=True)))]
    weights = [
        prior.beta1
        * np.exp(-(offset @ offset) / (2 * prior.sigma_g**2))
        * (axes @ offset / np.linalg.norm(offset)) ** 6
        for offset in OFFSETS
    ]
    total = sum(
        weight * shift(volume, offset) for weight, offset in zip(weights, OFFSETS, strict=True)
    )
    return (volume + total) / (1 + sum(weights))


def sum_support(inside, frame, prior):
    return sum(
        weigh_neighbour(frame, offset, prior) * shift(inside, offset, "constant")
        for offset in OFFSETS
    )


def icm_sweep(inside, costs, frame, prior, strength):
    """Run one whole sweep as the paper prints it, in which every voxel is decided afresh."""
    return strength * sum_support(inside, frame, prior) >= costs


def rate_cores(rates, smooth, lumen, background, clutter, rule, aspect):
    sizes = np.array(aspect[::-1])
    curvatures = -np.linalg.eigvalsh(hessian(smooth) / np.outer(sizes, sizes))
    steepest, middle, along = np.moveaxis(curvatures, -1, 0)
    score, ridges = (smooth - background) / clutter, np.zeros(smooth.shape)
    if rule.tube_gain:
        ridges = np.maximum(middle, 0) * (score > 2)
        tube = middle - rule.sheet_penalty * steepest - rule.blob_penalty * np.abs(along)
        score = np.minimum(score, rule.tube_gain * tube / clutter)
    score = np.minimum(score, rule.max_score) * (score > 2)
    return np.maximum(rates, score**2 / np.maximum(lumen - background, clutter)), ridges


def compute_margins(
    raw, sharp, smooth, ridges, peaks, in_slice, dips, background, noise, rule, weights
):
    across, dip = weights
    value = np.minimum((1 - rule.blur) * sharp + rule.blur * smooth, raw + rule.gap * noise)
    value += rule.ridge * ridges
    peak = across * peaks + (1 - across) * in_slice
    slope = np.linalg.norm(gradient(smooth), axis=-1)
    edge = rule.peak * (peak - background) + rule.slope * slope - dip * dips
    return value - background - np.maximum(edge, rule.noise * noise)


def widen_margins(margins, rates, coarse, coarse_peaks, smooth, peaks, background, noise, rule):
    thinness = peaks - coarse_peaks - rule.thin_score * noise
    edge = rule.peak * (coarse_peaks - background - rule.faint_score * noise)
    edge = np.maximum(edge, rule.noise * noise) + rule.thin_penalty * np.maximum(thinness, 0)
    wide = (1 - rule.detail) * coarse + rule.detail * smooth - background - edge
    raised = np.maximum(rates, rule.score**2 / np.maximum(coarse - background, rule.noise * noise))
    return np.maximum(margins, wide), np.where((wide > 0) & (thinness < 0), raised, rates)


def score_voxels(rates, margins, peaks, sharp, smooth, background, noise, limit):
    contrast, peaks = np.maximum(sharp, smooth) - background, peaks - background
    scores = np.sqrt(np.maximum(contrast, 0) * rates)
    if limit:
        scores = np.minimum(scores, limit * (smooth - background) / noise)
    return scores, margins / np.maximum(peaks, noise), peaks


def take_medians(volume):
    def median_of_known(values):
        known = values[~np.isnan(values)]
        return np.median(known) if len(known) else np.nan

    for size in 1 + 8 * np.eye(3, dtype=int):
        volume = ndimage.generic_filter(volume, median_of_known, size, mode="constant", cval=np.nan)
    return volume
