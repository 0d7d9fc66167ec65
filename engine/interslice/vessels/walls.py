"""Where a vessel ends, which depends on whether its profile is laminar or flat.

Laminar flow fades to nothing at the wall. Contrast agent fills a vessel evenly, and the wall is
then halfway down its blurred edge.
"""

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float32Array
from interslice.image.quantiles import quantiles
from interslice.vessels.pyramid import layers
from interslice.vessels.roi import SearchRoi
from interslice_kernels.ridges import Wall

# `least` is a share of the brightest vessels' contrast here.
_LAMINAR, _FLAT = Wall(least=0.012, share=0, run=0.45), Wall(least=0.07, share=0.45, run=1)
_CUT_FLAT = Wall(least=0.12, share=0.3, run=0.7)
# At the scale of slow flow. A speed image's noise hides it near the wall, further down the slope.
_WIDE_LAMINAR = Wall(least=0.001, share=0.15, run=1.1)
_WIDE_SPEEDS = Wall(least=0.001, share=0.115, run=0.5)
_WIDE_FLAT = Wall(least=0.1, share=0.6, run=1.5)
_PLATEAU_SHARES = 0.4, 0.55
_BLURS = 1.15, 1.4
_SATURATED = 100  # Voxels at the very highest value.
_PEAK_SAMPLES, _NOISE_SAMPLES = 4000, 50_000
_PEAK_REACH = 4


def flatness(region: SearchRoi, contrast: Float32Array, top: float) -> float:
    """From 0 for laminar to 1 for flat, which shows as a plateau or as the scanner's blur."""
    is_saturated = not region.is_isolated and _count_at_top(region) > _SATURATED
    plateau = 0 if is_saturated else _plateau_share(contrast, top)
    by_plateau = np.interp(plateau, _PLATEAU_SHARES, (0, 1))
    blur = 1 if region.is_isolated else _noise_blur(region)
    return float(max(by_plateau, np.interp(blur, _BLURS, (0, 1))))


def fine_wall(flat: float, top: float, is_cut: bool) -> Wall:
    """`is_cut` says that a range which starts above the background has taken each wall's foot."""
    return _between(_LAMINAR, _CUT_FLAT if is_cut else _FLAT, flat, top)


def wide_wall(flat: float, top: float, is_of_speeds: bool) -> Wall:
    return _between(_WIDE_SPEEDS if is_of_speeds else _WIDE_LAMINAR, _WIDE_FLAT, flat, top)


def _between(laminar: Wall, filled: Wall, flat: float, top: float) -> Wall:
    least, share, run = (a + flat * (b - a) for a, b in zip(laminar, filled, strict=True))
    return Wall(least * top, share, run)


def _count_at_top(region: SearchRoi) -> int:
    return sum(int(np.count_nonzero(region.values(part) >= 1)) for part in layers(region.shape))


def _plateau_share(contrast: Float32Array, top: float) -> float:
    """Of the brightest vessels' voxels above 40% of their peak, the share above 75%."""
    points = np.unravel_index(_sample_above(contrast.ravel(), 0.28 * top), contrast.shape)
    peaks = _peaks_around(contrast, *points)
    heights = (contrast[points] / peaks)[(peaks > 0.7 * top) & (peaks < 2 * top)]
    return float(np.mean(heights[heights > 0.4] > 0.75)) if (heights > 0.4).any() else 0


def _sample_above(flat: Float32Array, least: float) -> NDArray[np.intp]:
    count = sum(np.count_nonzero(flat[part] > least) for part in layers(flat.shape))
    stride, passed, found = count // _PEAK_SAMPLES + 1, 0, []
    for part in layers(flat.shape):
        above = np.flatnonzero(flat[part] > least)
        found.append(part.start + above[-passed % stride :: stride])
        passed += len(above)
    return np.concatenate(found)


def _peaks_around(contrast: Float32Array, *points: NDArray[np.intp]) -> Float32Array:
    (depth, height, width), offsets = contrast.shape, np.arange(-_PEAK_REACH, _PEAK_REACH + 1)
    z, y, x = (
        np.clip(at + offsets[:, None], 0, count - 1)
        for at, count in zip(points, (depth, height, width), strict=True)
    )
    square = (y * width)[:, None] + x
    peaks: Float32Array = np.max(
        [contrast.take(square + each * height * width).max(axis=(0, 1)) for each in z], axis=0
    )
    return peaks


def _noise_blur(region: SearchRoi) -> float:
    """How much more voxels differ at two steps than at one. It is 1 in white noise."""
    stride, ratios = len(region.sample) // _NOISE_SAMPLES + 1, []
    points = np.array([each[::stride] for each in region.sampled])
    points = points[:, region.sample[::stride] > 0]
    for axis, step in enumerate(np.eye(3, dtype=int)[..., None]):
        at = points[:, points[axis] + 2 < region.shape[axis]]
        here, *further = (tuple(at + n * step) for n in range(3))
        is_inside = region.inside[further[0]] & region.inside[further[1]]
        values = region.values(here)
        near, far = (np.abs(region.values(each) - values)[is_inside] for each in further)
        if near.any():
            ratios.append(_capped_mean(far) / _capped_mean(near))
    return float(np.median(ratios)) if ratios else 1


def _capped_mean(sizes: Float32Array) -> float:
    """Edges do not sway it, and unlike a median it is not coarse on whole numbers."""
    cap = quantiles(sizes[sizes > 0], 0.75)[0] if sizes.any() else 0
    return float(np.minimum(sizes, cap).mean())
