"""Structures that hold plain voxels, as accepted vessels do, in a curve file."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import interslice
from interslice.image.grid import Grid
from interslice.masks.stack import from_indices, to_array
from interslice.model.curve_json import curves_from_json, curves_to_json
from interslice.model.document import Document
from interslice.model.structure import Structure

seeds, shapes = st.integers(0, 999), st.tuples(*[st.integers(1, 9)] * 3)


@given(seeds, shapes, st.permutations(range(3)), st.booleans())
def test_saved_voxels_land_right_on_the_same_scan_stored_another_way(seed, shape, order, flips):
    inside = np.random.default_rng(seed).random(shape) < 0.5
    inside[0, 0, 0] = True
    grid = Grid(shape, np.diag([0.7, 0.8, 2, 1]))
    structure = Structure(4, "aorta", voxels=from_indices(np.flatnonzero(inside), grid))
    saved = json.loads(curves_to_json(Document().with_structure(structure), grid))
    reoriented = inside.transpose(order)
    affine = grid.affine[:, [2 - order[2], 2 - order[1], 2 - order[0], 3]]
    if flips:
        reoriented = reoriented[::-1]
        affine[:, 3] += affine[:, 2] * (len(reoriented) - 1)
        affine[:, 2] *= -1
    box, voxels = to_array(
        curves_from_json(saved, Grid(reoriented.shape, affine)).structures[4].masks
    )
    assert np.array_equal(voxels, reoriented[box])
    assert voxels.sum() == reoriented.sum()


def test_a_file_of_version_2_opens():
    """This is how the window first saved voxels, so the text must never change."""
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
        curves_from_json({"structures": [{"voxels": runs}]}, Grid((3, 4, 5), np.eye(4)))
