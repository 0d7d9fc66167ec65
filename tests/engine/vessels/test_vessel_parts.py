"""Mixtures, trees, blocks and saved voxels."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

import interslice
from interslice.image.box import Box
from interslice.image.grid import Grid
from interslice.image.quantiles import quantiles
from interslice.masks.stack import from_indices, to_array
from interslice.model.curve_json import from_json, to_json
from interslice.model.document import Document
from interslice.model.structure import Structure
from interslice.vessels.components import label_trees
from interslice.vessels.icm import VesselResult
from interslice.vessels.mixture import Histogram, fit
from interslice.vessels.options import MixtureKind
from interslice.vessels.pyramid import enlarged, halved_whole, median_filtered
from interslice.vessels.tree_selection import TreeSelection, select_trees

seeds, shapes = st.integers(0, 999), st.tuples(*[st.integers(1, 9)] * 3)


def speckles(seed, shape, share):
    return np.random.default_rng(seed).random(shape) < share


def test_em_recovers_a_gaussian_under_a_uniform():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(100, 12, 180_000), rng.uniform(40, 500, 20_000))
    mixture = fit(Histogram.of(values), MixtureKind.AUTO)
    assert_allclose(mixture.weights, [0, 0.9, 0.1], atol=0.005)
    assert_allclose(mixture.background, (100, 12), rtol=0.01)
    costs = mixture.costs(np.linspace(-8, 20, 200))
    assert (np.diff(costs) <= 0).all()
    assert costs[0] > 0 > costs[-1]


@pytest.mark.parametrize("tissue", [0, 30_000])
def test_em_recovers_a_maxwell_with_or_without_a_gaussian(tissue):
    rng = np.random.default_rng(0)
    speeds = np.linalg.norm(rng.normal(0, 20, (3, 200_000)), axis=0)
    values = np.concatenate([speeds, rng.normal(80, 10, tissue), rng.uniform(0, 400, 4000)])
    mixture = fit(Histogram.of(values), MixtureKind.AUTO)
    assert mixture.is_of_speeds
    assert mixture.scale == pytest.approx(20, rel=0.03)
    wanted = np.array([200_000, tissue, 4000]) / len(values)
    assert_allclose(mixture.weights, wanted, atol=0.05 if tissue == 0 else 0.01)


@given(seeds, shapes, st.floats(0, 0.4))
def test_trees_are_the_connected_parts(seed, shape, share):
    inside = speckles(seed, shape, share)
    wanted, count = ndimage.label(inside, np.ones((3, 3, 3)))
    numbers = label_trees(np.flatnonzero(inside), shape)
    assert set(numbers) == set(range(count))
    assert len(set(zip(numbers, wanted[inside], strict=True))) == count


@pytest.mark.parametrize(
    ("clicks", "kept"),
    [
        ([], "111"),
        ([(0, False)], "011"),
        ([(0, False), (0, True)], "111"),
        ([(1, True)], "010"),
        ([(1, True), (2, True), (1, False)], "001"),
        ([(3, True)], "111"),
    ],
)
def test_clicks_keep_and_remove_trees(clicks, kept):
    choices = [TreeSelection((10 * tree + 1, 0, 0), keeps) for tree, keeps in clicks]
    flags = select_trees(VesselResult(np.array([0, 10, 20]), np.arange(3)), choices, (1, 1, 40))
    assert "".join(str(int(each)) for each in flags) == kept


def test_halving_and_enlarging_keep_a_slope_in_place(runtime):
    slope = np.tensordot([1, -2, 3], np.indices((8, 12, 10)), 1).astype(np.float32)
    inner = Box.between((1, 3, 1), (7, 9, 9))
    found = runtime.download(enlarged(runtime, halved_whole(slope), 2, inner))
    assert_allclose(found, slope[inner], atol=1e-4)


@pytest.mark.filterwarnings("ignore:All-NaN")
@given(seeds, shapes, st.tuples(*[st.integers(1, 15)] * 3), st.booleans())
def test_medians_leave_out_unknown_blocks(seed, shape, radii, keeps_slopes):
    wanted = np.random.default_rng(seed).random(shape, np.float32)
    wanted[speckles(seed + 1, shape, 0.4)] = np.nan
    found, mode = (
        median_filtered(wanted, radii, keeps_slopes),
        "nearest" if keeps_slopes else "constant",
    )
    for axis, radius in enumerate(radii):
        size = np.where(np.arange(3) == axis, 2 * radius + 1, 1)
        wanted = ndimage.generic_filter(wanted, np.nanmedian, size, mode=mode, cval=np.nan)
    assert_allclose(found, wanted, atol=1e-6)


@given(seeds, shapes, st.permutations(range(3)), st.booleans())
def test_saved_voxels_land_right_on_the_same_scan_stored_another_way(seed, shape, order, flips):
    inside = speckles(seed, shape, 0.5)
    inside[0, 0, 0] = True
    grid = Grid(shape, np.diag([0.7, 0.8, 2, 1]))
    structure = Structure(4, "aorta", voxels=from_indices(np.flatnonzero(inside), grid))
    saved = json.loads(to_json(Document().with_structure(structure), grid))
    turned = inside.transpose(order)
    affine = grid.affine[:, [2 - order[2], 2 - order[1], 2 - order[0], 3]]
    if flips:
        turned = turned[::-1]
        affine[:, 3] += affine[:, 2] * (len(turned) - 1)
        affine[:, 2] *= -1
    box, voxels = to_array(from_json(saved, Grid(turned.shape, affine)).structures[4].masks)
    assert np.array_equal(voxels, turned[box])
    assert voxels.sum() == turned.sum()


def test_a_file_of_version_2_opens():
    """As the window first saved it. This text must never change."""
    text = """{"version": 2, "affine": [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0],
    [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]], "structures": [{"label": 3, "name": "Vessels",
    "voxels": [[1, 2, 0, 3], [4, 2, 2, 1]], "curves": []}]}"""
    labels = interslice.fill(interslice.Volume(np.zeros((3, 4, 5))), json.loads(text))
    assert np.argwhere(labels.voxels == 3).tolist() == [[0, 2, 1], [0, 2, 2], [0, 2, 3], [2, 2, 4]]
    assert labels.notes == ()


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([[0, 0, 0]], "i, j, k, length"),
        ([], "i, j, k, length"),
        ([[0, 0, 0, 0]], "at least 1"),
        ([[0.5, 0, 0, 1]], "whole numbers"),
        ([[0, 0, 0, 10**8]], "outside the image"),
        ([[4, 0, 0, 2]], "outside the image"),
    ],
)
def test_bad_runs_are_refused(runs, cause):
    with pytest.raises(interslice.InputError, match=cause):
        from_json({"structures": [{"voxels": runs}]}, Grid((3, 4, 5), np.eye(4)))


@given(seeds, st.integers(1, 50), st.floats(0, 1), st.sampled_from(["u1", "i4", "f4", "f8"]))
def test_quantiles_are_numpys(seed, count, share, dtype):
    values = np.random.default_rng(seed).uniform(0, 200, (count, 2)).astype(dtype)
    assert_allclose(quantiles(values, 0, share, 1), np.quantile(values, [0, share, 1]), rtol=1e-6)
