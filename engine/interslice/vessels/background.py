"""Estimates what vessels are seen against: the level of the tissue, and how much it varies."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from interslice._typing import BoolArray, Float32Array
from interslice.image.quantiles import median
from interslice.vessels.parameters import BackgroundParameters
from interslice.vessels.pyramid import Field, average_known, take_every
from interslice.vessels.scales import ScaleSpace
from interslice.vessels.tiles import compute_in_tiles, spread_onto
from interslice_kernels.gaps import MEDIAN_RADIUS, take_medians
from interslice_kernels.runtime import Runtime

_MAD_TO_SIGMA = 1.4826  # A Gaussian's standard deviation, in median absolute deviations.
_WINDOW = 2 * MEDIAN_RADIUS + 1


class FarBackground(NamedTuple):
    """The tissue over a span that no vessel fills.

    `roughness` is the standard deviation of its dark side. Vessels, however wide or dense, only add
    to the bright side, while anatomy such as bone, fluid and air shows on both.
    """

    level: Field
    roughness: Field


class NearBackground(NamedTuple):
    """The tissue just around each block, without the vessels that coarser scales have shown.

    `texture` is the standard deviation of the blurred image there, and `grain` that of what the
    blur has removed.
    """

    level: Field
    texture: Field
    grain: Field


def estimate_far_background(
    runtime: Runtime, scales: ScaleSpace, parameters: BackgroundParameters
) -> FarBackground:
    """Take medians over the span, and leave out more of what stands above them in each round."""
    blocks = scales.blocks
    span = min(parameters.far_fraction * scales.extent, parameters.far_span)
    steps = [
        max(round(span / _WINDOW / (voxels * size)), 1)
        for voxels, size in zip(blocks.cell, scales.spacing, strict=True)
    ]
    cell = tuple(int(voxels) for voxels in np.multiply(steps, blocks.cell))
    samples = take_every(scales.means[2], steps)
    if np.isnan(samples).all():
        samples = average_known(scales.means[2], steps)
    level = np.full_like(samples, scales.median)
    limit = parameters.far_limit * scales.peak
    for _ in range(parameters.far_rounds):
        level = take_local_medians(runtime, samples, samples > level + limit, level)
        # At an edge the higher side counts, so that a limb in air does not stand out.
        higher = ndimage.maximum_filter(level, 3)
        spread = math.sqrt(2 * np.nanmean(np.minimum(samples - higher, 0) ** 2))
        limit = min(limit, parameters.far_score * math.hypot(spread, scales.floor))
    far = Field(higher, cell)

    shortfall = np.minimum(scales.means[2] - spread_onto(runtime, far, blocks), 0)
    squares = average_known(shortfall**2, steps)
    total, weight = (
        ndimage.gaussian_filter(part.astype(np.float32), parameters.roughness_sigma)
        for part in (np.nan_to_num(squares), ~np.isnan(squares))
    )
    roughness = np.sqrt(2 * total / np.maximum(weight, 1e-9))
    # Where shading lifts all tissue above its level, there is no dark side, but there is noise.
    changes = np.abs(np.diff(scales.means[2][::2, ::2]))
    if len(changes := changes[~np.isnan(changes)]):
        roughness = np.maximum(roughness, _MAD_TO_SIGMA * median(changes) / math.sqrt(2))
    return FarBackground(far, Field(roughness, cell))


def estimate_near_background(
    runtime: Runtime,
    scales: ScaleSpace,
    far: FarBackground,
    blurred: Float32Array,
    is_vessel: BoolArray,
) -> NearBackground:
    """Estimate it from level 1, which is also given `blurred`. `is_vessel` is for each block."""
    samples, cell = scales.samples, scales.blocks.cell
    smooth = take_every(blurred, scales.levels[1].count_cells_in(scales.blocks))
    is_unknown = is_vessel | np.isnan(samples)
    far_level, roughness = (spread_onto(runtime, field, scales.blocks) for field in far)
    level = take_local_medians(runtime, samples, is_unknown, far_level)

    def measure_spread(deviations: Float32Array) -> Field:
        sizes = np.float32(_MAD_TO_SIGMA) * np.abs(deviations)
        usual = 0 if is_unknown.all() else median(sizes[~is_unknown])
        return Field(take_local_medians(runtime, sizes, is_unknown, np.float32(usual)), cell)

    texture, grain = measure_spread(smooth - level), measure_spread(samples - smooth)
    # Within a wide vessel, the few blocks that are left are its own dim parts.
    np.minimum(level, far_level + roughness, out=level, where=is_vessel)
    np.minimum(texture.values, roughness, out=texture.values, where=is_vessel)
    return NearBackground(Field(level, cell), texture, grain)


def take_local_medians(
    runtime: Runtime,
    values: Float32Array,
    is_left_out: BoolArray,
    fallback: Float32Array | np.float32,
) -> Float32Array:
    """Return the median around each cell, or `fallback` where nothing around it is known."""
    known = np.where(is_left_out, np.float32("nan"), values)
    medians = compute_in_tiles(
        runtime,
        values.shape,
        MEDIAN_RADIUS,
        lambda box: take_medians(runtime, runtime.upload(known[box])),
    )
    return np.where(np.isnan(medians), fallback, medians)
