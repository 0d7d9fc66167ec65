"""Regions that touch, nest or contain each other are filled together."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import interslice
from interslice.image.grid import Axis
from interslice.interpolation import slice_scores
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.clicks import Click
from interslice.model.document import Document
from interslice.model.structure import Structure
from interslice.progress import run_steps
from phantoms import dice, imaged, only_slices

K, J, I = np.ogrid[:17, :56, :64]  # noqa: E741
Y, X = J - 28, I - 28 - 5 * np.sin(K * np.pi / 16)
RADIUS = np.hypot(Y, X)
BODY = 17 + 3 * np.sin(K * np.pi / 16) > RADIUS
VOLUME = imaged(BODY, noise=40)
SHELLS = BODY * (1 + (RADIUS < 13) + (RADIUS < 9)).astype(np.uint8)
WEDGES = BODY * (1 + (np.arctan2(Y, X) + K / 20) % (2 * np.pi) // 2.1).astype(np.uint8)


def draw(label, truth, slices=(0, 16), **marks):
    keys = {SliceIndex(Axis.K, n): SliceMask.from_pixels(truth[n]) for n in slices}
    return Structure(label, str(label), keys=keys, **marks).with_gaps(VOLUME.grid)


@pytest.fixture
def fill(runtime):
    def fill_together(*structures, volume=VOLUME):
        result = run_steps(fill_structures(Registration(runtime, volume), list(structures)))
        return np.array([segment.mask for segment in result.structures.values()], bool)

    return fill_together


def count_holes(inside):
    return sum(np.count_nonzero(ndimage.binary_fill_holes(pixels) & ~pixels) for pixels in inside)


@pytest.mark.parametrize("truth", [SHELLS, WEDGES], ids=["shells", "wedges"])
def test_labels_share_their_body_without_holes_or_overlap(fill, truth):
    structures = [draw(label, truth == label) for label in (1, 2, 3)]
    alone, together = np.vstack([fill(each) for each in structures]), fill(*structures)
    assert count_holes(alone.any(axis=0)) + np.sum(alone.sum(axis=0) > 1) > 100
    assert count_holes(together.any(axis=0)) == 0
    assert together.sum(axis=0).max() == 1
    wanted = np.array([truth == label for label in (1, 2, 3)])
    assert dice(together, wanted) > max(dice(alone, wanted), 0.8)
    assert_array_equal(fill(*structures[::-1])[::-1], together)
    labels = interslice.fill(VOLUME, only_slices(truth, [0, 16]), "k").voxels
    assert_array_equal([labels == label for label in (1, 2, 3)], together)


def test_a_shell_takes_the_place_of_a_core_that_is_absent_on_one_key():
    truth = np.where((SHELLS == 3) & (K < 5), 2, SHELLS)
    labels = interslice.fill(VOLUME, only_slices(truth, [0, 8, 16]), "k").voxels
    assert count_holes(labels > 0) == 0
    assert np.flatnonzero((labels == 3).any(axis=(1, 2))).tolist() == list(range(8, 17))
    assert (labels[1:8][(RADIUS < 7)[1:8]] == 2).all()


def test_a_core_fits_its_shell_when_their_keys_lie_on_different_slices(fill):
    shell, core = fill(draw(1, SHELLS == 1, [2, 8, 14]), draw(2, SHELLS > 1, [0, 5, 11, 16]))
    assert count_holes((shell | core)[2:15]) == 0
    assert not (shell & core).any()
    assert_array_equal(core[8], SHELLS[8] > 1)


def test_neighbours_give_way_to_each_others_keys_on_different_slices(fill):
    left = BODY & (I < 30)
    first, second = fill(draw(1, left, [0, 6, 12, 16]), draw(2, BODY & ~left, [0, 3, 9, 13, 16]))
    assert not (first & second).any()
    assert count_holes(first | second) == 0


def test_a_cavity_that_is_drawn_beside_a_core_stays_open(fill):
    cavity = (RADIUS < 13) & (X > 5)
    volume = imaged(BODY & ~cavity)
    masks = fill(draw(1, SHELLS == 1), draw(2, (SHELLS > 1) & ~cavity), volume=volume)
    assert masks.any(axis=0)[cavity].mean() < 0.15


def test_a_region_that_is_drawn_inside_another_stays_inside_and_unchanged(fill):
    """A click draws the tumour out beyond where the organ would end."""
    click = Click(SliceIndex(Axis.K, 8), ((55, 28),), is_inside=True)
    structures = draw(1, BODY), draw(2, np.hypot(Y, X - 9) < 6, clicks=(click,))
    (lone_organ,), (lone_tumour,) = map(fill, structures)
    organ, found = fill(*structures)
    assert (lone_tumour & ~lone_organ).sum() > 10
    assert_array_equal(found, lone_tumour)
    assert_array_equal(organ, lone_organ | lone_tumour)


def test_regions_that_are_drawn_overlapping_are_left_as_they_are(fill):
    structures = draw(1, BODY & (X < 3)), draw(2, BODY & (X > -3))
    assert_array_equal(fill(*structures), np.vstack([fill(each) for each in structures]))


def test_clicks_and_approved_slices_win_against_a_neighbour(fill):
    left, plane = BODY & (X < 0), SliceIndex(Axis.K, 4)
    approved = {plane: SliceMask.from_pixels((BODY & (X < 2))[4])}
    click = Click(SliceIndex(Axis.K, 12), ((35, 28),), is_inside=True)
    first, second = fill(draw(1, left, approved=approved, clicks=(click,)), draw(2, BODY & ~left))
    assert_array_equal(first[4], (BODY & (X < 2))[4])
    assert first[12, 27:30, 32:35].all()
    assert not (first & second).any()


def test_a_neighbour_takes_over_what_is_clicked_out(fill):
    left = BODY & (X < 0)
    click = Click(SliceIndex(Axis.K, 8), ((27, 28),), is_inside=False)
    assert fill(draw(1, left), draw(2, BODY & ~left))[0, 8, 27:30, 26:29].all()
    first, second = fill(draw(1, left, clicks=(click,)), draw(2, BODY & ~left))
    assert second[8, 27:30, 26:29].all()
    assert not (first & second).any()


def test_each_gap_is_solved_once(fill, monkeypatch):
    solved, solve = Counter(), slice_scores.solve_gap

    def count(registration, gap, parameters):
        solved[gap] += 1
        return solve(registration, gap, parameters)

    monkeypatch.setattr(slice_scores, "solve_gap", count)
    fill(*(draw(label, label == WEDGES) for label in (1, 2, 3)))
    assert list(solved.values()) == [1] * 4  # The fourth is their joint body.


def test_only_gaps_that_come_near_each_other_are_linked():
    disc = np.broadcast_to(np.hypot(J - 10, I - 10) < 6, BODY.shape)
    far = np.broadcast_to(np.hypot(J - 24, I - 24) < 6, BODY.shape)
    apart = Document({1: draw(1, disc, [0, 8, 16]), 2: draw(2, far, [0, 8, 16])})
    assert apart.with_links() is apart
    beside = draw(2, np.where(K > 8, np.roll(disc, 12, axis=2), far), [0, 8, 16])
    linked = apart.with_structure(beside).with_links()
    for structure in linked.structures.values():
        assert [gap.links is not None for gap in structure.gaps] == [False, True]
    renamed = linked.with_structure(replace(linked.structures[1], name="x"))
    assert (
        renamed.with_label_changed(1, 7).with_links().structures[7].gaps
        == linked.structures[1].gaps
    )
