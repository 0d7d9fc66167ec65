"""Turns the voxels that ICM has grown into solid trees, and drops those that noise could make."""

import math

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float32Array
from interslice.vessels.components import label_trees
from interslice.vessels.evidence import Evidence, only_noise_note
from interslice.vessels.options import Preset
from interslice.vessels.pyramid import Level
from interslice.vessels.result import VesselResult

_Indices = NDArray[np.intp]


def make_trees(
    evidence: Evidence, members: _Indices, threshold: float, gain: float, pinned: _Indices
) -> VesselResult:
    """Return the result that these candidates give.

    A voxel starts a vessel where its score, times `gain`, reaches `threshold`. `pinned` are flat indices in the scan that are in the result whatever else is, with their trees.
    """
    parameters, shape = evidence.options.parameters.trees, evidence.scan_shape
    if len(members) > parameters.max_roi_fraction * evidence.roi_size and not evidence.is_isolated:
        if not len(pinned):
            return VesselResult.empty(
                "Over a third of the region would be vessel. Give a range or a wider mask."
            )
        members = members[:0]
    is_published = evidence.options.preset is Preset.PUBLISHED
    indices = grown = evidence.to_scan_indices(members)
    if not is_published:
        cavities = find_cavities(grown, shape, parameters.max_cavity)
        indices = _unite(grown, np.concatenate([cavities[evidence.is_inside(cavities)], pinned]))
    trees = label_trees(indices, shape)
    sizes, owners = np.bincount(trees), trees[indices.searchsorted(grown)]

    def add_up(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return np.bincount(owners, values, len(sizes))

    is_kept = sizes >= parameters.min_voxels
    is_kept &= add_up(evidence.is_rim[members]) < parameters.max_rim_fraction * sizes
    if (
        is_published
    ):  # Its scores are not smoothed, so that evidence has made its own test of noise.
        is_proof = sizes >= evidence.options.parameters.published.min_largest
    else:
        strengths = evidence.candidates.scores[members] / threshold
        masses = np.maximum(gain * strengths - parameters.mass_level, 0)
        is_kept &= add_up(masses - _weigh_bulk(evidence, members)) >= parameters.min_mass
        # Among more voxels, noise makes better trees.
        min_proof = parameters.min_proof * evidence.roi_size ** (1 / 3)
        is_proof = add_up(np.maximum(strengths - 1, 0)) >= min_proof
    is_kept &= (is_kept & is_proof).any()
    is_kept[trees[indices.searchsorted(pinned)]] = True
    if not is_kept.any():
        return VesselResult.empty(only_noise_note(evidence.options.dark))
    stays, new_numbers = is_kept[trees], is_kept.cumsum() - 1
    return VesselResult(indices[stays], new_numbers[trees[stays]], wall=evidence.wall)


def _weigh_bulk(evidence: Evidence, members: _Indices) -> Float32Array:
    """Return what counts against each voxel for being dim and deep inside, as in a lump of fat.

    A dim vessel is nearly always thin, since it is partial volume that dims it.
    """
    parameters, candidates = evidence.options.parameters.trees, evidence.candidates
    weights = parameters.bulk_weight * np.maximum(
        1 - candidates.levels[members] / parameters.bulk_level, 0
    )
    indices, (_, height, width) = candidates.indices[members], evidence.box.shape
    deep = np.flatnonzero(weights)
    radii = Level.of_width(evidence.box.shape, evidence.spacing[::-1], 1).scale_radius(
        parameters.bulk_radius
    )
    for step in np.multiply(radii, (height * width, width, 1)):
        deep = deep[
            contains(indices, indices[deep] - step) & contains(indices, indices[deep] + step)
        ]
    bulk = np.zeros_like(weights)
    bulk[deep] = weights[deep]
    return bulk


def find_cavities(indices: _Indices, shape: tuple[int, ...], max_length: int) -> _Indices:
    """Return the voxels that the ascending `indices` enclose, in gaps up to this long in a row."""
    lengths = np.diff(indices) - 1
    before = np.flatnonzero((lengths > 0) & (lengths <= max_length))
    before = before[indices[before] % shape[2] + lengths[before] < shape[2] - 1]
    lengths = lengths[before]
    gaps = np.repeat(indices[before] + 1 - lengths.cumsum() + lengths, lengths)
    gaps += np.arange(len(gaps))
    rows = gaps // shape[2] % shape[1]
    leaks = (rows == 0) | (rows == shape[1] - 1)
    for step in shape[2], math.prod(shape[1:]):
        for beside in gaps - step, gaps + step:
            leaks |= ~(contains(indices, beside) | contains(gaps, beside))
    pockets = label_trees(gaps, shape)
    return np.asarray(gaps[np.bincount(pockets, leaks)[pockets] == 0])


def contains(ascending: _Indices, wanted: _Indices) -> BoolArray:
    """Return which of the `wanted` indices are among the `ascending` ones."""
    if not len(ascending):
        return np.zeros(wanted.shape, bool)
    return np.asarray(ascending.take(ascending.searchsorted(wanted), mode="clip") == wanted)


def _unite(ascending: _Indices, more: _Indices) -> _Indices:
    new = np.unique(more[~contains(ascending, more)])
    return np.insert(ascending, ascending.searchsorted(new), new)
