"""Decides where a vessel ends, which depends on whether its profile is laminar or flat.

Laminar flow fades to nothing at the wall. Contrast agent fills a vessel evenly, and the wall is
then halfway down its blurred edge.
"""

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float32Array
from interslice.image.quantiles import quantiles
from interslice.vessels.parameters import ProfileParameters, WallParameters, WallRule
from interslice.vessels.pyramid import slab_slices
from interslice.vessels.roi import SearchRoi
from interslice_kernels.ridges import Wall

# These bound the time that measuring the flatness takes.
_PLATEAU_SAMPLES, _NOISE_SAMPLES = 4000, 50_000


def measure_flatness(
    roi: SearchRoi, contrast: Float32Array, peak: float, parameters: ProfileParameters
) -> float:
    """Return how flat the vessels' profile is, from 0 for laminar flow to 1 for an even filling.

    A flat profile shows as a plateau in the brightest vessels, or as the scanner's blur in the
    noise. `contrast` is the smoothed contrast of the region, and `peak` that of those vessels.
    """
    is_clipped = not roi.is_isolated and _count_saturated(roi) > parameters.saturated_voxels
    plateau = 0 if is_clipped else _measure_plateau(contrast, peak, parameters)
    by_plateau = np.interp(plateau, (parameters.laminar_plateau, parameters.flat_plateau), (0, 1))
    blur = 1 if roi.is_isolated else _measure_noise_blur(roi, parameters.difference_cap)
    by_blur = np.interp(blur, (parameters.laminar_blur, parameters.flat_blur), (0, 1))
    return float(max(by_plateau, by_blur))


def choose_wall(flatness: float, peak: float, is_cut: bool, parameters: WallParameters) -> Wall:
    """Return the wall of ordinary vessels. `is_cut` says that a range has cut off its foot."""
    flat = parameters.cut_flat if is_cut else parameters.flat
    return _blend_rules(parameters.laminar, flat, flatness, peak)


def choose_slow_wall(
    flatness: float, peak: float, is_speed_image: bool, parameters: WallParameters
) -> Wall:
    """Return the wall of slow flow."""
    laminar = parameters.slow_speeds if is_speed_image else parameters.slow_laminar
    return _blend_rules(laminar, parameters.slow_flat, flatness, peak)


def _blend_rules(laminar: WallRule, flat: WallRule, flatness: float, peak: float) -> Wall:
    def blend(start: float, end: float) -> float:
        return start + flatness * (end - start)

    return Wall(
        blend(laminar.min_contrast, flat.min_contrast) * peak,
        blend(laminar.peak_fraction, flat.peak_fraction),
        blend(laminar.slope_distance, flat.slope_distance),
    )


def _count_saturated(roi: SearchRoi) -> int:
    return sum(int(np.count_nonzero(roi.values(slab) >= 1)) for slab in slab_slices(roi.shape))


def _measure_plateau(contrast: Float32Array, peak: float, parameters: ProfileParameters) -> float:
    """Return the fraction of the brightest vessels' body that is nearly as bright as their axis."""
    min_contrast = parameters.body_height * parameters.min_peak * peak
    points = np.unravel_index(_sample_above(contrast.ravel(), min_contrast), contrast.shape)
    own_peaks = _find_local_maxima(contrast, points, parameters.peak_radius)
    is_judged = (own_peaks > parameters.min_peak * peak) & (own_peaks < parameters.max_peak * peak)
    heights = (contrast[points] / own_peaks)[is_judged]
    body = heights[heights > parameters.body_height]
    return float(np.mean(body > parameters.plateau_height)) if body.size else 0


def _sample_above(values: Float32Array, threshold: float) -> NDArray[np.intp]:
    """Return the indices of an evenly spread sample of the values above a threshold."""
    parts = list(slab_slices(values.shape))
    count = sum(np.count_nonzero(values[part] > threshold) for part in parts)
    stride, passed, indices = count // _PLATEAU_SAMPLES + 1, 0, []
    for part in parts:
        above = np.flatnonzero(values[part] > threshold)
        indices.append(part.start + above[-passed % stride :: stride])
        passed += len(above)
    return np.concatenate(indices)


def _find_local_maxima(
    volume: Float32Array, points: tuple[NDArray[np.intp], ...], radius: int
) -> Float32Array:
    """Return the highest value in the cube of this radius around each of the points."""
    (_, height, width), offsets = volume.shape, np.arange(-radius, radius + 1)
    z, y, x = (
        np.clip(coordinates + offsets[:, None], 0, count - 1)
        for coordinates, count in zip(points, volume.shape, strict=True)
    )
    square = (y * width)[:, None] + x
    maxima: Float32Array = np.max(
        [volume.take(square + plane * height * width).max(axis=(0, 1)) for plane in z], axis=0
    )
    return maxima


def _measure_noise_blur(roi: SearchRoi, cap_quantile: float) -> float:
    """Return how much more voxels differ at two steps than at one. It is 1 in white noise."""
    stride, ratios = len(roi.sample) // _NOISE_SAMPLES + 1, []
    points = np.array([coordinates[::stride] for coordinates in roi.sample_points])
    points = points[:, roi.sample[::stride] > 0]
    for axis, step in enumerate(np.eye(3, dtype=int)[..., None]):
        starts = points[:, points[axis] + 2 < roi.shape[axis]]
        first, second, third = (tuple(starts + count * step) for count in range(3))
        is_inside = roi.inside[second] & roi.inside[third]
        values = roi.values(first)
        near, far = (np.abs(roi.values(other) - values)[is_inside] for other in (second, third))
        if near.any():
            ratios.append(_capped_mean(far, cap_quantile) / _capped_mean(near, cap_quantile))
    return float(np.median(ratios)) if ratios else 1


def _capped_mean(differences: Float32Array, cap_quantile: float) -> float:
    """Return a mean that edges do not sway. Unlike a median, it is not coarse on whole numbers."""
    cap = quantiles(differences[differences > 0], cap_quantile)[0] if differences.any() else 0
    return float(np.minimum(differences, cap).mean())
