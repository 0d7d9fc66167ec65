"""Open ends, crossing keys, clicks and approved slices, on generated scans."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from interslice import Volume
from interslice.image.grid import Axis
from interslice.interpolation import solver
from interslice.interpolation.block import Block
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.clicks import Click
from interslice.model.fill_options import FillOptions
from interslice.model.structure import Structure
from interslice.progress import run_steps
from phantoms import dice

K, J, I = np.indices((64, 56, 60))  # noqa: E741


def make_ball(k, j, i, radius, stretch=1):
    return ((K - k) / stretch) ** 2 + (J - j) ** 2 + (I - i) ** 2 < radius**2


BALL, EGG = make_ball(30, 27, 29, 13), make_ball(31, 27, 29, 12, stretch=1.9)


def make_scan(seen, spacing=(1, 1, 1), noise=8):
    voxels = ndimage.gaussian_filter(100.0 * seen, 0.6)
    return Volume(voxels + np.random.default_rng(0).normal(0, noise, seen.shape), spacing)


def take_slices(truth, **slices):
    return {
        SliceIndex(axis, int(n)): SliceMask.from_pixels(axis.slices(truth)[n])
        for axis in Axis
        for n in slices.get(axis, ())
    }


def click(k, j, i, is_inside):
    return Click(SliceIndex(Axis.K, k), ((i, j),), is_inside)


@pytest.fixture
def fill(runtime):
    def fill(scan, keys, **marks):
        structure = Structure(1, "", keys=keys, **marks).with_gaps(scan.grid)
        return run_steps(fill_structures(Registration(runtime, scan), [structure]))

    return fill


def count_fins(mask):
    """Count the voxels of plates that are one voxel thick."""
    padded = np.pad(mask, 1)
    thin = [padded & ~np.roll(padded, 1, axis) & ~np.roll(padded, -1, axis) for axis in range(3)]
    return sum(
        int(ndimage.binary_opening(flags, np.ones(np.roll((1, 2, 2), axis))).sum())
        for axis, flags in enumerate(thin)
    )


@pytest.mark.parametrize("slices", [{"k": [31]}, {"k": [20]}, {"j": [27]}, {"i": [32]}], ids=str)
def test_one_key_gives_the_whole_body_and_no_neighbour_that_looks_like_it(fill, slices):
    decoys = make_ball(62, 27, 29, 6) | make_ball(30, 27, 52, 7)
    found = fill(make_scan(EGG | decoys), take_slices(EGG, **slices), is_extended=True) > 0
    assert dice(found, EGG) > 0.94
    assert not (found & decoys).any()


@pytest.mark.parametrize("k", [7, 55])
def test_a_key_near_its_tip_gives_a_clear_body_whole(fill, k):
    ball = make_ball(31, 27, 29, 25.5)
    labels = fill(make_scan(ball), take_slices(ball, k=[k]), is_extended=True)
    assert dice(labels > 0, ball) > 0.9
    assert labels.structures[1].structure.unfilled_gaps() == []


def test_keys_stop_where_they_are_drawn_unless_extended(fill):
    scan, keys = make_scan(BALL), take_slices(BALL, k=[24, 36])
    stopped, extended = fill(scan, keys) > 0, fill(scan, keys, is_extended=True) > 0
    assert np.flatnonzero(stopped.any(axis=(1, 2)))[[0, -1]].tolist() == [24, 36]
    assert_array_equal(extended[24:37], stopped[24:37])
    assert dice(extended[37:], BALL[37:]) > 0.9


@pytest.mark.parametrize("last", [150, 119])
def test_a_tube_runs_on_beyond_its_first_grid_and_to_its_end(fill, last):
    k, j, i = np.ogrid[:150, :40, :110]
    tube = (np.hypot(j - 20 - 4 * np.sin(k / 12), i - 15 - 0.5 * k) < 4.5) & (k < last)
    found = fill(make_scan(tube), take_slices(tube, k=[10]), is_extended=True) > 0
    assert dice(found, tube) > 0.88
    assert abs(np.flatnonzero(found.any(axis=(1, 2)))[-1] - (last - 1)) <= 2


def test_a_round_body_does_not_run_far_into_a_neck_that_looks_like_it(fill):
    k, j, i = np.ogrid[:110, :60, :60]
    body = (k - 25) ** 2 + (j - 30) ** 2 + (i - 30) ** 2 < 18**2
    # Beyond the body, the neck has a like neighbour on one side.
    scan = make_scan(body | (np.hypot(j - 30, i - 30) < 9) & (k > 25) | (k > 43) & (j > 30))
    found = fill(scan, take_slices(body, k=[25]), is_extended=True) > 0
    assert dice(found, body) > 0.92
    assert not found[58:].any()


@pytest.mark.parametrize(("noise", "method"), [(0, None), (8, None), (8, "shape")])
def test_what_cannot_be_seen_is_rounded_off_as_a_ball(fill, noise, method):
    scan = make_scan(EGG * bool(method), noise=noise)
    found = fill(
        scan, take_slices(BALL, k=[30]), is_extended=True, fill_options=FillOptions(method)
    )
    assert dice(found > 0, BALL) > 0.85


def test_thin_slices_are_skipped_and_restored_without_steps(fill):
    k, j, i = np.ogrid[:260, :40, :40]
    ball = ((k - 130) / 8) ** 2 + (j - 20) ** 2 + (i - 20) ** 2 < 13**2
    found = fill(make_scan(ball, (1, 1, 0.125)), take_slices(ball, k=[130]), is_extended=True) > 0
    assert dice(found, ball) > 0.95
    assert np.abs(np.diff(found.sum(axis=(1, 2)))).max() < 0.1 * ball[130].sum()


@pytest.mark.parametrize("slices", [{"k": [0]}, {"k": [62]}, {"k": [63]}, {"i": [59]}], ids=str)
def test_a_speck_at_the_edge_of_the_scan_can_be_extended(fill, slices):
    speck = (K >= 62) | (K == 0)
    speck &= (J == 0) & (I == 59)
    keys = take_slices(speck, **slices)
    labels = fill(make_scan(BALL), keys, is_extended=True, clicks=(click(1, 1, 57, False),))
    assert labels.structures[1].structure.unfilled_gaps() == []
    assert 1 <= np.count_nonzero(labels) < 200


@pytest.mark.parametrize("method", [None, "shape", "paths"])
@pytest.mark.parametrize("main", [[31], [12, 31, 50]], ids=str)
def test_crossing_keys_make_one_body_even_where_the_image_shows_none(fill, main, method):
    scan, keys = make_scan(EGG * 0.3 * bool(method)), take_slices(EGG, k=main, j=[27], i=[29])
    found = fill(scan, keys, fill_options=FillOptions(method)) > 0
    assert dice(found, EGG) > 0.85
    assert_array_equal(found[:, 27], EGG[:, 27])
    assert_array_equal(found[..., 29], EGG[..., 29])
    assert (ndimage.label(found)[1], count_fins(found)) == (1, 0)


@pytest.mark.parametrize("seed", range(4))
def test_keys_that_disagree_a_little_still_make_one_smooth_body(fill, seed):
    random, keys, scores = np.random.default_rng(seed), {}, []
    for axis, middle in zip("kji", (31, 27, 29), strict=True):
        moved = np.roll(EGG, random.integers(-2, 3, 3), (0, 1, 2))
        scores.append(dice(moved, EGG))
        keys |= take_slices(moved, **{axis: [middle + int(random.integers(-4, 5))]})
    found = fill(make_scan(EGG), keys) > 0
    assert dice(found, EGG) > min(scores)
    assert ndimage.label(found)[1] == 1
    assert count_fins(found) < 0.005 * EGG.sum()


def test_many_keys_on_every_axis_beat_those_of_one(fill):
    lumpy = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=K.shape), 3) * 600
    truth = np.sqrt((K - 31) ** 2 + (J - 27) ** 2 + (I - 29) ** 2) + lumpy / 4 < 19
    scan, slices = make_scan(truth * 0.05), {axis: range(14, 46, 10) for axis in "kji"}
    parallel = fill(scan, take_slices(truth, k=slices["k"]), is_extended=True) > 0
    assert dice(fill(scan, take_slices(truth, **slices)) > 0, truth) > dice(parallel, truth) + 0.03


def test_a_blank_slice_in_another_view_is_left_empty(fill):
    blanks = frozenset({SliceIndex(Axis.I, 40)})
    found = fill(make_scan(BALL), take_slices(make_ball(30, 27, 29, 10), k=[24, 36]), blanks=blanks)
    assert found[30, 27, 37]
    assert not found[..., 40].any()


def test_a_click_outside_cuts_off_a_neighbour_in_3d(fill):
    other = make_ball(50, 27, 29, 12)
    scan, keys = make_scan(BALL | other), take_slices(BALL, k=[30])
    before = fill(scan, keys, is_extended=True) > 0
    after = fill(scan, keys, is_extended=True, clicks=(click(47, 27, 29, False),)) > 0
    assert (before & other & ~BALL).sum() > 1000
    assert (after & other & ~BALL).sum() < 300
    assert_array_equal(after[:31], before[:31])


@pytest.mark.parametrize("is_extended", [False, True])
def test_a_click_inside_leads_the_structure_past_where_it_would_end(fill, is_extended):
    scan, keys = make_scan(EGG * 0.03), take_slices(EGG, k=[31])
    found = fill(scan, keys, is_extended=is_extended, clicks=(click(48, 27, 29, True),)) > 0
    assert dice(found[31:], EGG[31:]) > 0.8
    assert ndimage.label(found)[1] == 1
    assert found[:31].any() == is_extended


@pytest.mark.parametrize("is_inside", [False, True])
def test_a_small_correction_has_a_small_nearby_effect(fill, is_inside):
    scan, keys = make_scan(EGG * 0.1), take_slices(EGG, k=[15, 25, 37, 47])
    before = fill(scan, keys) > 0
    i = np.flatnonzero(before[31, 27])[-1] + (2 if is_inside else -1)
    moved = before != (fill(scan, keys, clicks=(click(31, 27, i, is_inside),)) > 0)
    assert moved[30:33, 27, i].all()
    assert moved[26:37].sum() == moved.sum()
    assert moved[make_ball(31, 27, i, 9)].sum() > 0.7 * moved.sum()
    assert 10 < moved.sum() < 0.02 * EGG.sum()


def test_a_click_that_is_already_true_changes_next_to_nothing(fill):
    scan, keys = make_scan(BALL), take_slices(BALL, k=[22, 38])
    clicks = click(30, 27, 29, True), click(30, 5, 5, False)
    assert dice(fill(scan, keys, clicks=clicks) > 0, fill(scan, keys) > 0) > 0.995


def test_a_scribble_in_another_view_is_obeyed_all_along_and_around(fill):
    scan, keys = make_scan(np.zeros_like(EGG)), take_slices(BALL, k=[22, 38])
    scribble = Click(SliceIndex(Axis.J, 27), ((38, 30), (50, 30), (52, 33)), True)
    found = fill(scan, keys, clicks=(scribble,)) > 0
    i, j, k = scribble.voxels.T
    assert all(found[k, j + offset, i].all() for offset in (-1, 0, 1))
    assert ndimage.label(found)[1] == 1


@pytest.mark.parametrize("slices", [{"k": [27, 41]}, {"j": [30]}], ids=str)
def test_approving_changes_nothing_and_a_later_edit_leads_up_to_it(fill, slices):
    scan, keys = make_scan(BALL * 0.05), take_slices(BALL, k=[22, 38])
    first = fill(scan, keys, is_extended=True) > 0
    approved = take_slices(first, **slices)
    assert_array_equal(fill(scan, keys, is_extended=True, approved=approved) > 0, first)
    keys |= take_slices(np.roll(BALL, 6, axis=2), k=[22])
    free = fill(scan, keys, is_extended=True) > 0
    held = fill(scan, keys, is_extended=True, approved=approved) > 0
    axis, number = next(iter(approved))
    first, free, held = (axis.slices(mask) for mask in (first, free, held))
    assert_array_equal(held[number], first[number])
    steps = [(mask[number + 1] != first[number]).sum() for mask in (held, free)]
    assert steps[0] < 0.8 * steps[1]


def test_an_open_end_is_in_more_doubt_where_it_cannot_be_seen_and_a_crossing_key_settles_it(fill):
    def measure(seen, **slices):
        labels = fill(make_scan(seen), take_slices(EGG, k=[31], **slices), is_extended=True)
        return labels.structures[1]

    clear, faint, crossed = measure(EGG), measure(EGG * 0.05), measure(EGG * 0.05, j=[27], i=[29])
    assert 2 * clear.mean_doubt < faint.mean_doubt > crossed.mean_doubt
    axis, number = faint.suggestion
    assert axis is not Axis.K
    assert axis.slices(EGG)[number].sum() > 0.9 * EGG[:, 27].sum()
    assert crossed.suggestion.axis is Axis.K


def test_where_next_is_never_an_approved_slice(fill):
    structure = fill(make_scan(BALL), take_slices(BALL, k=[20, 24])).structures[1].structure
    assert structure.suggestion == ("k", 22)
    assert replace(structure, approved=take_slices(BALL, k=[21, 22])).suggestion == ("k", 23)
    assert replace(structure, approved=take_slices(BALL, k=[21, 22, 23])).suggestion is None


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_marks_is_obeyed_and_fills_every_gap(fill, seed):
    random = np.random.default_rng(seed)
    shape, spacing = random.choice([2, 7, 20, 35], 3), random.choice([0.3, 1, 1, 4], 3)
    truth = ndimage.gaussian_filter(random.normal(size=shape), 3)
    truth = truth > np.quantile(truth, random.choice([0.3, 0.9]))
    first, click_at = random.choice(np.argwhere(truth)), random.integers(shape)
    slices = {axis: [first[n], *random.integers(shape[n], size=1)] for n, axis in enumerate("kji")}
    drawn = take_slices(truth, **{axis: slices[axis] for axis in "kji"[: random.integers(1, 4)]})
    keys = {plane: mask for plane, mask in drawn.items() if mask.area}
    labels = fill(
        make_scan(truth * random.integers(2), tuple(spacing), noise=random.choice([0, 8])),
        keys,
        blanks=frozenset(drawn.keys() - keys.keys()),
        clicks=(click(*click_at.tolist(), bool(truth[*click_at])),),
        is_extended=bool(random.integers(2)),
    )
    assert take_slices(labels > 0, **slices).items() >= drawn.items()
    assert labels[*click_at] == truth[*click_at]
    assert labels.structures[1].structure.unfilled_gaps() == []
    assert all(0 <= doubt <= 1 for doubt in labels.structures[1].doubt.values())


def test_the_slices_scored_follow_the_structure_and_not_the_scan(fill, monkeypatch):
    blocks = []
    monkeypatch.setattr(solver, "Block", lambda *given: blocks.append(Block(*given)) or blocks[-1])
    ball = np.pad(BALL, ((300, 300), (0, 0), (0, 0)))
    assert (
        dice(fill(make_scan(ball), take_slices(ball, k=[330]), is_extended=True) > 0, ball) > 0.95
    )
    assert sum(len(block.slices) for block in blocks) < 5 * 26


def test_a_device_with_small_buffers_skips_slices(runtime):
    small, scan = copy.copy(runtime), make_scan(EGG)
    small.largest_buffer = 2**21
    structure = Structure(1, "", keys=take_slices(EGG, k=[31], j=[27])).with_gaps(scan.grid)
    assert dice(run_steps(fill_structures(Registration(small, scan), [structure])) > 0, EGG) > 0.95
