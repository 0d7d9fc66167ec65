"""The marks that `fill` takes beside its keys, and the flat ends that it points out."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import interslice
from interslice import InputError, Volume
from phantoms import curve_file, dice, loop_curve, point_curve

K, J, I = np.indices((41, 40, 48))  # noqa: E741
BALL = (I - 20) ** 2 + (J - 20) ** 2 + (K - 20) ** 2 < 14.5**2
SCAN = Volume(100 * BALL + np.random.default_rng(0).normal(0, 4, K.shape))
KEYS = (BALL & np.isin(K, (12, 20, 28))).astype(np.uint8)
LOOPS = [loop_curve(20, 20, k, 12) for k in (12, 28)]


def fill(keys=KEYS, **arguments):
    return interslice.fill(SCAN, keys, **{"method": "shape", **arguments})


def test_a_named_slice_is_a_key_of_the_labels_on_it_and_a_blank_of_the_others():
    keys = KEYS + 2 * ((I > 40) & (J < 6) & np.isin(K, (12, 28))) + (BALL & (J == 20) & (KEYS == 0))
    labels = fill(keys, slices={"k": np.array([12, 20, 28, 28]), "j": range(20, 21), "i": []})
    first, second = (segment.structure for segment in labels.structures.values())
    assert set(first.keys) == {("k", 12), ("k", 20), ("k", 28), ("j", 20)}
    assert (first.blanks, second.blanks) == (set(), {("k", 20), ("j", 20)})
    assert_array_equal(labels == 2, keys == 2)


def test_specks_and_whole_labels_may_lie_off_the_named_slices():
    keys = KEYS + 2 * ((I - 42) ** 2 + (J - 6) ** 2 + (K - 20) ** 2 < 25)
    keys[2, 3, 4] = 1
    labels = fill(keys, slices={"k": [12, 20, 28]})
    assert_array_equal(labels[:12], keys[:12])
    assert_array_equal(labels == 2, keys == 2)
    assert [note[:19] for note in labels.notes[:2]] == [
        "Label 1 has a stray",
        "Label 2 is whole al",
    ]


@pytest.mark.parametrize("keys", [KEYS, curve_file(*LOOPS)], ids=["labels", "curves"])
def test_clicks_are_obeyed_and_an_extended_region_stops_before_a_blank(keys):
    clicks = {
        "inside": {np.int64(1): np.array([[38, 20, 16]]), 7: []},
        "outside": {1: [(20.2, 8.6, 24)]},
    }
    slices = {"k": [12, 28, 31, *([20] if keys is KEYS else [])]}
    labels = fill(keys, slices=slices, extend=True, method=None, **clicks)
    assert (labels[16, 20, 38], labels[24, 9, 20]) == (1, 0)
    assert (labels[10, 20, 20], labels[31:].any()) == (1, False)
    segment = labels.structures[1]
    assert all(labels[plane.slice].any() for plane in segment.doubt)
    assert (segment.flat_ends, labels.notes) == ([], ())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"slices": [12, 20]}, "slices must give the slices of each axis"),
        ({"slices": {"z": [12]}}, "slices: The axis must be i, j or k"),
        ({"slices": {"k": 12}}, "must be a list"),
        ({"slices": {"k": [np.int64(41)]}}, "from 0 to 40, not 41"),
        ({"slices": {"k": itertools.count()}}, "from 0 to 40, not 41"),
        ({"slices": {"k": [True]}}, "whole number"),
        ({"slices": {"k": []}}, "names no slice"),
        ({"slices": {"k": [12, 20]}}, r"none of the named slices, such as at .*, 28\)"),
        ({"slices": {"k": [12]}, "keys": BALL}, "none of the named slices"),
        ({"slices": {"j": [20]}, "axis": "k"}, "The axis is k"),
        ({"slices": {"j": [20]}, "keys": curve_file(*LOOPS)}, "another axis crosses it"),
        ({"extend": "no"}, "extend must be True or False"),
        ({"snap": 2}, "snap must be True or False"),
        ({"inside": [(1, 2, 3)]}, "inside must give the clicks of each label"),
        ({"inside": {1: (1, 2, 3)}}, r"list of \(i, j, k\)"),
        ({"inside": {1: [(1, 2, 3), (1, 2)]}}, r"list of \(i, j, k\)"),
        ({"inside": {"1": [(1, 2, 3)]}}, "A label of inside must be"),
        ({"inside": {2: [(1, 2, 3)]}}, "Label 2 has clicks but no keys. The keys hold 1."),
        ({"outside": {1: [(48, 2, 3)]}}, r"\(48, 2, 3\) is off the image.* \(47, 39, 40\)"),
        ({"outside": {1: [(np.nan, 2, 3)]}}, "off the image"),
        ({"outside": {1: itertools.repeat((1, 2, 3))}}, "limit of 1,000"),
        ({"inside": {1: [(1, 2, 3)]}, "outside": {1: [(1.2, 2, 3)]}}, "both inside and outside"),
        ({"inside": {1: [(1, 2, 12)]}}, "contradicts slice 12 along k, which stays as drawn"),
        ({"outside": {1: [(20, 20, 12)]}}, "contradicts slice 12"),
        ({"inside": {1: [(1, 2, 3)]}, "slices": {"k": [3, 12, 20, 28]}}, "drawn whole without it"),
        ({"inside": {1: [(1, 2, 3)]}, "keys": curve_file(*LOOPS, ends=[{"slice": 3}])}, "an end"),
        (
            {
                "inside": {1: [(1, 2, 3)]},
                "keys": curve_file(*LOOPS, approved=[{"slice": 3, "pixels": []}]),
            },
            "which is approved",
        ),
        ({"inside": {1: [(1, 2, 3)]}, "keys": curve_file(point_curve(0))}, "is a track"),
        ({"inside": {1: [(1, 2, 3)]}, "keys": BALL}, "is whole already"),
    ],
)
def test_marks_that_cannot_be_used_are_refused_with_their_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        fill(**arguments)


@pytest.mark.parametrize("is_curve", [False, True])
def test_snapping_moves_a_rough_key_to_the_edge(is_curve):
    curves = curve_file(loop_curve(21.5, 19, 20, 14))
    keys = curves if is_curve else fill(curves).voxels
    assert dice(fill(keys, snap=True)[20], BALL[20]) > 0.98 > 0.95 > dice(fill(keys)[20], BALL[20])


def test_a_result_turns_into_curves_whose_approved_slices_stay():
    first = fill()
    assert_array_equal(fill(first.to_curves()), first)
    curves = json.loads(json.dumps(first.to_curves(approve={1: {"k": [16], "i": [25]}})))
    curves["structures"][0]["curves"].append(loop_curve(20, 20, 15, 3))
    second = fill(curves)
    assert_array_equal(second[16], first[16])
    assert_array_equal(second[:, :, 25], first[:, :, 25])
    assert second[14].sum() < 0.8 * first[14].sum()
    with pytest.raises(InputError, match="No region has the label 2"):
        first.to_curves(approve={2: {"k": [16]}})


@pytest.mark.parametrize(
    ("drawn", "named", "flat"),
    [
        ([6, 20, 34], [], []),
        ([12, 20, 34], [], [12]),
        ([20], [], [20]),
        ([12, 28], [11], [28]),
        ([6, 16, 24, 34], [20], [16, 24]),
    ],
)
def test_an_outer_key_that_is_too_large_for_a_tip_is_a_flat_end(drawn, named, flat):
    labels = fill(BALL & np.isin(K, drawn), slices={"k": drawn + named})
    assert labels.structures[1].flat_ends == [("k", n) for n in flat]
    assert any(note.endswith("or pass extend=True.") for note in labels.notes) == bool(flat)


def test_an_end_the_scans_edge_and_a_crossing_key_are_no_flat_ends():
    at_edge = curve_file(loop_curve(20, 20, 0, 12), LOOPS[1], ends=[{"slice": 33}])
    assert fill(at_edge).structures[1].flat_ends == []
    crossed = BALL & ((KEYS > 0) | (J == 20)) & (abs(K - 20) <= 8)
    assert fill(crossed).structures[1].flat_ends == []


def test_flat_ends_raise_the_doubt_by_about_the_dice_that_they_lose():
    labels = fill()
    segment = labels.structures[1]
    raised = segment.mean_doubt - np.mean(list(segment.doubt.values()))
    assert raised == pytest.approx(1 - dice(BALL & (abs(K - 20) <= 8), BALL), rel=0.5)


def test_an_inside_click_past_a_blank_slice_is_pointed_out():
    labels = fill(slices={"k": [4, 12, 20, 28]}, inside={1: [(20, 20, 2)]})
    assert np.argwhere(labels[:12]).tolist() == [[2, 20, 20]]
    assert "clicked inside at (20, 20, 2), past a slice" in labels.notes[0]
