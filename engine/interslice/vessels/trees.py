"""Turns the voxels that ICM has grown into solid trees, and drops those that noise could make."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float32Array
from interslice.vessels.components import label_trees
from interslice.vessels.evidence import Evidence, only_noise_note
from interslice.vessels.options import Preset
from interslice.vessels.pyramid import Level
from interslice.vessels.result import VesselResult
from interslice.vessels.voxel_lines import find_nearby_voxels

_Indices = NDArray[np.intp]


def make_trees(
    evidence: Evidence, members: _Indices, threshold: float, gain: float, pinned: _Indices
) -> VesselResult:
    """Return the result that these candidates give.

    A voxel starts a vessel where its score, times `gain`, reaches `threshold`. `pinned` are flat
    indices in the scan that are in the result whatever else is, and so are their trees.
    """
    parameters, shape = evidence.options.parameters.trees, evidence.grid.shape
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

    def add_up(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(owners, values, len(sizes))

    is_kept = add_up(evidence.is_rim[members]) < evidence.max_rim_fraction * sizes
    for seed in () if is_published else evidence.options.seeds:
        is_kept[trees[find_nearby_voxels(indices, seed, evidence.grid)[0][:1]]] = True
    is_kept &= sizes >= parameters.min_voxels
    # The published scores are not smoothed, so that evidence has made its own test of noise.
    is_proof = sizes >= evidence.options.parameters.published.min_largest
    if not is_published:
        strengths = evidence.candidates.scores[members] / threshold
        masses = np.maximum(gain * strengths - parameters.mass_level, 0)
        # Fat that hangs on one of the brightest vessels must not take that vessel with it.
        is_bright = evidence.candidates.levels[members] > evidence.options.parameters.scales.bright
        net_masses = add_up(masses - _weigh_bulk(evidence, members))
        is_kept &= np.maximum(net_masses, add_up(masses * is_bright)) >= parameters.min_mass
        # Noise does better in a larger region, and in a larger tree.
        min_proof = parameters.min_proof * (evidence.roi_size ** (1 / 3) + np.sqrt(sizes))
        is_proof = add_up(np.maximum(strengths - 1, 0)) >= min_proof
    is_kept &= (is_kept & is_proof).any()
    is_kept[trees[indices.searchsorted(pinned)]] = True
    if not is_kept.any():
        return VesselResult.empty(only_noise_note(evidence.options.dark))
    stays, new_numbers = is_kept[trees], is_kept.cumsum() - 1
    return VesselResult(indices[stays], new_numbers[trees[stays]], wall=evidence.wall)


def add_voxels(result: VesselResult, more: _Indices, shape: tuple[int, ...]) -> VesselResult:
    """Return a final result with more voxels, which may join its trees or make new ones."""
    if not len(more):
        return result
    indices = _unite(result.indices, more)
    return VesselResult(indices, label_trees(indices, shape), wall=result.wall)


def _weigh_bulk(evidence: Evidence, members: _Indices) -> Float32Array:
    """Return what counts against each voxel for being dim and deep inside, as in a lump of fat.

    A dim vessel is nearly always thin, since it is partial volume that dims it.
    """
    parameters, shape = evidence.options.parameters, evidence.box.shape
    indices, levels = evidence.candidates.indices[members], evidence.candidates.levels[members]
    voxels = Level.of_width(shape, evidence.grid.spacing[::-1], 1)
    radii = voxels.scale_radius(parameters.scales.peak_radius)
    deep = np.flatnonzero(levels < parameters.trees.bulk_level)
    for step in np.multiply(radii, (shape[1] * shape[2], shape[2], 1)):
        for side in -step, step:
            deep = deep[contains(indices, indices[deep] + side)]
    bulk = np.zeros_like(levels)
    bulk[deep] = parameters.trees.bulk_weight * (1 - levels[deep] / parameters.trees.bulk_level)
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
