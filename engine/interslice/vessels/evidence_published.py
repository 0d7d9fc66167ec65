"""The evidence of Wong and Chung's method: each voxel's own intensity, under one mixture."""

import math
from dataclasses import replace

import numpy as np

from interslice.progress import Steps
from interslice.vessels.background import BackgroundModel
from interslice.vessels.components import label_trees
from interslice.vessels.evidence import (
    LEAST_PROOF,
    Candidates,
    Evidence,
    beyond_noise,
    frames_of,
    only_noise,
    own_frames,
    search_progress,
)
from interslice.vessels.mixture import Histogram, fit
from interslice.vessels.options import VesselOptions
from interslice.vessels.pyramid import halved, halved_whole
from interslice.vessels.roi import NoVesselsError, SearchRoi
from interslice.vessels.tiles import tiles
from interslice_kernels.orientation import REACH
from interslice_kernels.runtime import Runtime

_TEXTURED = 1.5  # How much more the means of eight voxels vary than they would in white noise.


def published_evidence(
    runtime: Runtime, region: SearchRoi, options: VesselOptions
) -> Steps[Evidence]:
    mixture = fit(Histogram.of(region.dithered(region.sample)), options.mixture)
    mean, deviation = mixture.background
    tissue = (BackgroundModel(region).tissue - mean) / deviation
    if mixture.costs(np.array([max(tissue, 0)]))[0] <= 0:
        raise NoVesselsError(
            "The mixture takes the tissue itself for vessel. Use a mask, or the default preset."
        )
    is_textured = _spread_of_means(region, options.dark) > _TEXTURED * deviation / math.sqrt(8)
    parts, every = [], tiles(runtime, region.shape, REACH)
    for done, tile in enumerate(every):
        yield search_progress(done / len(every))
        if region.allowed[tile.own].any():
            values = np.where(region.inside[tile.outer], region.values(tile.outer), mean)
            frames = frames_of(runtime, runtime.upload(values), options.tensor_used)
            scores = ((values[tile.inner] - mean) / deviation).astype(np.float32)
            arrays = scores, np.full_like(scores, np.inf), own_frames(runtime, frames, tile)
            parts.append(Candidates.of(region.allowed[tile.own], tile.own, region, *arrays))
    return replace(Evidence.of(region, options, mixture, parts), is_textured=is_textured)


def _spread_of_means(region: SearchRoi, dark: bool) -> float:
    """The background's deviation over blocks of eight voxels, of which some must stand out.

    Under heavy noise no single voxel does, and in skewed noise lone ones always do.
    """
    means, is_whole = halved(region.shape, region.values), halved_whole(region.inside) == 1
    if is_whole.any():
        low, middle, high = np.quantile(means[is_whole], [0.16, 0.5, 0.84]).tolist()
        limit = middle + (high - low) / 2 * beyond_noise(int(is_whole.sum()))
        groups = label_trees(np.flatnonzero(is_whole & (means > limit)), means.shape)
        if np.bincount(groups).max(initial=0) >= LEAST_PROOF:
            return float(middle - low)
    raise NoVesselsError(only_noise(dark))
