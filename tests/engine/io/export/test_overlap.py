"""Every way of writing follows one rule: no shared voxel is dropped unless an order says how."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import interslice
from interslice import InputError, OverlapError, Segmentation, Volume
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.masks.stack import from_array
from interslice.model.document import Document
from interslice.model.structure import Structure
from landmarks import AXIS_ORDERS, grid_of, labels_on
from phantoms import loop_curve

SCAN = np.random.default_rng(0).integers(0, 999, (12, 32, 32)).astype(np.int16)
GRID = grid_of(AXIS_ORDERS[6])
LABELS = labels_on(GRID)


@pytest.fixture(autouse=True)
def image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Volume(SCAN)


def fill_tubes(image, *tubes):
    """Fill a structure for each tube, which is given as its x, its radius and its key slices."""
    structures = [
        {"curves": [loop_curve(x, 16, k, radius) for k in slices]} for x, radius, slices in tubes
    ]
    return interslice.fill(image, {"structures": structures}, method="shape")


@pytest.mark.parametrize("write", [interslice.save, interslice.export])
@pytest.mark.parametrize("inner", [(16, 8, (2, 9)), (16, 4, (3, 8)), (24, 5, (2, 9))])
def test_every_way_of_writing_refuses_to_drop_an_overlap(image, write, inner):
    labels = fill_tubes(image, (16, 8, (2, 9)), inner)
    with pytest.raises(OverlapError, match="more than one structure"):
        write(labels, "a.nii")
    write(labels, "a.seg.nrrd")
    with pytest.raises(OverlapError, match="more than one structure"):
        write(interslice.load_labels("a.seg.nrrd"), "a.nii")
    assert not Path("a.nii").exists()


def test_convert_follows_the_same_rule_for_overlap(image):
    with pytest.raises(OverlapError):
        interslice.convert(fill_tubes(image, (16, 8, (2, 9)), (16, 4, (3, 8))), "a.nii")
    assert not Path("a.nii").exists()
    interslice.convert(neighbours := fill_tubes(image, (10, 7, (2, 9)), (22, 7, (3, 8))), "a.nii")
    assert_array_equal(interslice.load("a.nii"), neighbours)


@pytest.mark.parametrize("write", [interslice.save, interslice.export])
def test_neighbours_that_only_the_fill_makes_overlap_are_written_with_a_note(image, write):
    labels = fill_tubes(image, (10, 7, (2, 9)), (22, 7, (3, 8)))
    write(labels, "a.nii")
    assert "belong to more than one structure" in labels.notes[-1]
    assert_array_equal(interslice.load("a.nii"), labels)


def make_overlapping():
    """Return three structures, of which the first lies within the second, and their voxels."""
    shell = ndimage.binary_dilation(LABELS.voxels == 1, iterations=2)
    insides = {1: LABELS.voxels == 1, 4: shell, 300: LABELS.voxels == 300}
    structures = {
        label: Structure(label, "", voxels=from_array(Box.whole(GRID.shape), inside, Axis.K))
        for label, inside in insides.items()
    }
    return Segmentation(Document(structures), GRID), insides


@pytest.mark.parametrize("suffix", [".nii", ".tif", ".nrrd"])
def test_no_shared_voxel_is_dropped_unless_the_user_says_which(tmp_path, suffix):
    (labels, insides), path = make_overlapping(), tmp_path / f"a{suffix}"
    with pytest.raises(OverlapError, match="more than one structure"):
        interslice.export(labels, path)
    assert not list(tmp_path.iterdir())
    files = interslice.export(labels, path, split=True).files
    assert files == [tmp_path / f"a_label{label}{suffix}" for label in insides]
    for file, (label, inside) in zip(files, insides.items(), strict=True):
        assert_array_equal(interslice.load(file), label * inside)
    shared = (sum(insides.values()) > 1).sum()
    for order, winner in ("smallest", 1), ([4, 1], 4), ([1], 1):
        assert interslice.export(labels, path, order=order).merged == shared
        assert set(interslice.load(path).voxels[insides[1]]) == {winner}
    with pytest.raises(InputError, match="label 7"):
        interslice.export(labels, path, order=[7])
