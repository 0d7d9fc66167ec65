"""Finding the key slices and their axis in a label volume."""

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import interslice
from interslice import InputError, Volume
from interslice.image.grid import Axis, Grid
from interslice.interpolation.key_detection import find_keys
from phantoms import BentTube, only_slices

TUBE = BentTube()
GRID = TUBE.volume.grid
KEYS = only_slices(TUBE.truth, [3, 12, 21]).astype(np.uint8)


def find_masks(voxels, axis=None):
    labels = find_keys(Volume(voxels, grid=GRID), GRID, axis)
    return {label: drawn.keys for label, drawn in labels.items()}


def transform_keys(change):
    return Volume(KEYS, grid=Grid(GRID.shape, GRID.affine @ change))


@given(st.permutations([0, 1, 2]), st.tuples(*[st.sampled_from([1, -1])] * 3), st.booleans())
def test_keys_are_placed_by_their_affine(order, flips, cropped):
    image = nib.Nifti1Image(KEYS.T, GRID.affine)
    image = image.slicer[5:70, 2:60, 1:23] if cropped else image
    image = image.as_reoriented(np.column_stack([order, flips]))
    voxels = np.asarray(image.dataobj).T
    keys = Volume(voxels, grid=Grid(voxels.shape, image.affine.round(3)))
    assert find_keys(keys, GRID, None)[1].keys == find_masks(KEYS)[1]


def test_a_spacing_rounded_in_the_keys_header_is_the_same_grid():
    voxels = np.zeros((3, 4, 512), np.uint8)
    voxels[::2, 1:3, 500:] = 1
    image, rounded = (Volume(voxels, (step, step, 3)) for step in (0.4494, 0.449))
    assert find_keys(rounded, image.grid, None) == find_keys(image, image.grid, None)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (nib.affines.from_matvec(np.eye(3), [0.5, 0, 0]), "do not line up"),
        (np.diag([1.02, 1, 1, 1]), "do not line up"),
        (np.diag([1, 1, 2, 1]), "do not line up"),
        (nib.affines.from_matvec(np.eye(3), [0, 0, 10]), "outside the image"),
        (nib.affines.from_matvec(np.eye(3), [-90, 0, 0]), "outside the image"),
        (nib.affines.from_matvec(np.eye(3), [90, 0, 0]), "outside the image"),
    ],
)
def test_keys_from_another_grid_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        find_keys(transform_keys(change), GRID, None)


@pytest.mark.parametrize("slices", [[3, 21], [3, 4, 21], [3, 4, 5, 19, 20, 21], range(0, 25, 2)])
def test_the_axis_is_found(slices):
    assert list(find_masks(only_slices(TUBE.truth, slices))[1]) == [(Axis.K, n) for n in slices]


def test_two_islands_on_one_slice_are_not_bridged():
    keys = np.zeros_like(KEYS)
    keys[5, 10:20, 10:20] = keys[5, 10:20, 40:50] = 1
    assert list(find_masks(keys)[1]) == [(Axis.K, 5)]


def test_dots_follow_the_other_labels_or_else_need_an_axis():
    dots = np.zeros_like(KEYS)
    dots[2, 50, 70] = dots[9, 55, 75] = 2
    assert list(find_masks(KEYS + dots)[2]) == [(Axis.K, 2), (Axis.K, 9)]
    with pytest.raises(InputError, match="name the axis"):
        find_masks(dots)


@pytest.mark.parametrize("slices", [[3, 21], range(0, 25, 3)])
def test_one_label_on_two_axes_has_keys_on_both_however_small_the_second_part(slices):
    block = np.zeros_like(KEYS)
    block[:, 2:62, 2:78] = 1
    keys = only_slices(block, slices)
    keys[3:15, 30, 20:40] = 1
    assert set(find_masks(keys)[1]) == {("j", 30), *(("k", n) for n in slices)}


@pytest.mark.parametrize(
    ("voxels", "axis", "cause"),
    [
        (KEYS * 0, None, "empty"),
        (KEYS * 0.5, None, "whole numbers"),
        (KEYS.astype(int) * -1, None, "whole numbers"),
        (np.arange(KEYS.size).reshape(KEYS.shape), None, "limit of 1000"),
        (TUBE.volume.voxels, None, "swapped"),
        (KEYS, Axis.I, "along k, not i"),
    ],
)
def test_unusable_keys_are_named(voxels, axis, cause):
    with pytest.raises(InputError, match=cause):
        find_masks(voxels, axis)


def test_whole_numbers_stored_as_floats_are_labels():
    assert find_masks(KEYS * 3.0)[3] == find_masks(KEYS)[1]


K, J, I = np.indices((40, 48, 96))  # noqa: E741
SCAN = Volume(np.random.default_rng(0).normal(0, 9, K.shape))
SPARSE = ((I - 48) ** 2 + (J - 36) ** 2 < 50) & np.isin(K, (13, 20, 27))


def ball(i, j, k, radius):
    return (I - i) ** 2 + (J - j) ** 2 + (K - k) ** 2 < radius**2


@pytest.mark.parametrize("axis", [None, "k"])
@pytest.mark.parametrize(
    "whole",
    [
        ball(16, 14, 20, 11) | ball(80, 14, 20, 11),
        ball(16, 14, 8, 7) | ball(16, 14, 30, 7),
        ball(16, 14, 8, 7) | ball(50, 12, 30, 2) | ball(80, 14, 20, 4),
        (abs(abs(I - 48) - 30) < 6) & (abs(J - 14) < 6) & (abs(K - 20) < 6),
        ball(16, 14, 12, 11) | (ball(16, 14, 34, 4) & (K == 34)),
    ],
    ids=["side by side", "one above the other", "scattered", "cubes", "with a flake"],
)
def test_a_finished_label_in_pieces_is_never_filled(whole, axis):
    labels = interslice.fill(SCAN, SPARSE + 2 * whole, axis, method="shape")
    assert np.array_equal(labels.voxels == 2, whole)
    assert labels.notes[0] == "Label 2 is whole already, so it stays as drawn."
    assert len(labels.structures[1].doubt) == 12


@pytest.mark.parametrize("drawn", [K % 10 < 3, (K < 12) | (K == 30), K != 20])
def test_thick_keys_and_a_slice_that_was_skipped_are_still_filled(drawn):
    radius = 3 if drawn[12].any() and not drawn[13].any() else 23
    tube = radius**2 > (I - 48) ** 2 + (J - 24) ** 2
    rows = np.flatnonzero(drawn.any(axis=(1, 2)))
    labels = interslice.fill(SCAN, tube & drawn, method="shape")
    assert labels.voxels[: rows[-1], 24, 48].all()


def read_label(voxels, axis=None):
    return find_keys(Volume(voxels, grid=SCAN.grid), SCAN.grid, axis)[1]


@pytest.mark.parametrize("axis", [None, Axis.K])
@pytest.mark.parametrize(
    "slices",
    [
        {"k": [20], "j": [24], "i": [48]},
        {"k": [6, 20, 34], "j": [24], "i": [48]},
        {"j": [16, 24, 32], "i": [40, 48, 56]},
        {"k": [12, 13, 26, 27], "i": [50]},
    ],
    ids=["one of each", "with tips", "none across k", "adjacent"],
)
def test_crossing_planes_are_keys_and_a_stray_beside_them_is_none(slices, axis):
    index = {"k": K, "j": J, "i": I}
    drawn = ball(48, 24, 20, 14.1) & np.any([np.isin(index[a], slices[a]) for a in slices], axis=0)
    drawn[17, 3, 90] = True
    found = read_label(drawn, axis)
    assert set(found.keys) == {(name, n) for name in slices for n in slices[name]}
    assert [(plane, mask.area) for plane, mask in found.voxels.items()] == [(("k", 17), 1)]


def test_a_thin_shell_is_not_taken_for_crossing_keys():
    with pytest.raises(InputError, match="Name the slices"):
        read_label(ball(48, 24, 20, 15) & ~ball(48, 24, 20, 14.2))


@pytest.mark.parametrize(
    "place",
    [(33, 4, 5), (17, 4, 90), (17, 36, 48), (20, 4, 5)],
    ids=["beyond", "between", "between and within", "on a key"],
)
def test_a_stray_voxel_stays_but_changes_no_fill(place):
    strayed = SPARSE.copy()
    strayed[place] = True
    wanted = interslice.fill(SCAN, SPARSE, method="shape").voxels
    wanted[place] = 1
    labels = interslice.fill(SCAN, strayed, method="shape")
    assert np.array_equal(labels, wanted)
    assert labels.notes[0].startswith(f"Label 1 has a stray voxel at (i, j, k) = {place[::-1]}.")


@pytest.mark.parametrize(("k", "is_key"), [(6, True), (22, True), (39, False)])
def test_a_speck_in_line_with_the_keys_is_a_tip_unless_it_is_far_beyond_them(k, is_key):
    drawn = SPARSE & (K < 27)
    drawn[k, 36, 48:50] = True
    assert (("k", k) in read_label(drawn).keys) == is_key


def find_blanks(*slices_by_label):
    """Draw a rod for each label, and return the slices from which the first is absent."""
    drawn = np.zeros(K.shape, np.uint8)
    for label, slices in enumerate(slices_by_label, 1):
        drawn[list(slices), 10:20, 20 * label : 20 * label + 10] = label
    return sorted(plane.slice for plane in read_label(drawn).blanks)


@pytest.mark.parametrize(
    ("slices", "blanks"),
    [
        (([4, 8, 20, 24], range(0, 29, 4)), [0, 12, 16, 28]),
        (([3, 9, 25], [3, 9, 14, 20, 25]), [14, 20]),
        (([0, 4, 20, 24], [0, 4, 8, 12], [16, 20, 24]), [8, 12, 16]),
        (([0, 8, 16, 24], range(0, 25, 4)), []),
        (([0, 16, 19], [0, 8, 16, 19]), []),
        (([0, 8, 16, 24], [0, 8, 11]), []),
        (([0, 16, 24], [8, 24]), []),
        (([0, 4, 20, 24],), []),
    ],
    ids=[
        *("one step", "any steps", "no label spans it", "sparser", "sparser, with the same ends"),
        *("another ends", "interleaved", "alone"),
    ],
)
def test_a_label_is_absent_only_from_slices_that_it_shares(slices, blanks):
    assert find_blanks(*slices) == blanks


def test_two_lesions_are_not_joined_across_slices_that_are_drawn_without_them():
    truth = (ball(20, 20, 8, 6) | ball(22, 20, 32, 6)) + 2 * ((I - 70) ** 2 + (J - 20) ** 2 < 36)
    labels = interslice.fill(SCAN, truth * (K % 4 == 0), method="shape")
    assert np.flatnonzero((labels == 1).any(axis=(1, 2))).tolist() == [
        *range(4, 13),
        *range(28, 37),
    ]
    assert labels.notes[0].startswith("Label 1 is taken to be absent at k = 16, 20 and 24")
