"""Clicks and approved slices decide their voxels, whatever else a region holds."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from drawn import make_curve
from interslice.editing.paint import replace_section
from interslice.editing.vectorise import structure_to_curves
from interslice.image.grid import Axis
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.clicks import Click
from interslice.model.contradictions import trim_clicks
from interslice.model.derived import derive_masks
from interslice.model.document import Document
from interslice.model.gaps import FilledSlice
from interslice.model.structure import Structure
from interslice.model.voxel_edits import apply_voxel_edits
from interslice.progress import run_steps
from phantoms import circle
from voxels import blobs, grid_with, packed, unpacked

GRID = grid_with((14, 22, 19))
K3, K6, K10, J9 = (SliceIndex(Axis(a), n) for a, n in (("k", 3), ("k", 6), ("k", 10), ("j", 9)))
DISC = (make_curve(circle(9, 10, 5, 8)),)


def fill_at_random(structure, seed):
    """Fill the gaps with no regard to any mark."""
    inside = blobs(seed, GRID.shape, 0)
    return structure.with_filled_slices(
        FilledSlice(gap, at, 0, SliceMask.from_pixels(at.axis.slices(inside)[at.slice]))
        for gap in structure.gaps
        for at in gap.planes
    )


def make_region(seed=0):
    region = Structure(1, "").with_curves(K3, DISC, GRID).with_curves(K10, DISC, GRID)
    return fill_at_random(region, seed)


def approve(structure, *planes):
    shown = {at: SliceMask.from_pixels(read_section(structure.masks, GRID, at)) for at in planes}
    return replace(structure, approved=shown).with_gaps(GRID)


def scribble(random, count):
    axis = list(Axis)[random.integers(3)]
    points = random.uniform(0, 13, (count, 2)).tolist()
    plane = SliceIndex(axis, int(random.integers(14)))
    return Click(plane, tuple(map(tuple, points)), bool(random.integers(2)))


@pytest.mark.parametrize("seed", range(12))
def test_clicks_and_then_approved_slices_decide_their_own_voxels_and_no_others(seed):
    random = np.random.default_rng(seed)
    region = make_region(seed).with_curves(J9, DISC, GRID)
    region = replace(region, voxels=packed(blobs(seed + 1, GRID.shape, 1)))
    wanted, checked = unpacked(region.masks, GRID), blobs(seed + 2, GRID.shape)
    clicks = tuple(scribble(random, count) for count in (1, 1, 3, 3, 4, 4))
    for click in clicks:
        wanted[tuple(click.voxels.T[::-1])] = click.is_inside
    approved = {}
    for at in (scribble(random, 1).plane for _ in range(seed % 4)):
        at.axis.slices(wanted)[at.slice] = at.axis.slices(checked)[at.slice]
        approved[at] = SliceMask.from_pixels(at.axis.slices(checked)[at.slice])
    marked = replace(region, clicks=clicks, approved=approved)
    assert_array_equal(unpacked(marked.masks, GRID), wanted)
    assert_array_equal(unpacked(marked.structure_mask.masks, GRID), wanted)


def paint_everything(region):
    return replace_section(region, SliceIndex(Axis.I, 2), np.ones((14, 22), bool), GRID)


EDITS = {
    "delete the keys": lambda s: s.with_curves(K3, (), GRID).with_curves(K10, (), GRID),
    "draw across": lambda s: fill_at_random(s.with_curves(SliceIndex(Axis.I, 4), DISC, GRID), 5),
    "paint across": paint_everything,
    "operate": lambda s: s.with_only_voxels(packed(blobs(7, GRID.shape))),
    "operate and lift": lambda s: replace(s.with_only_voxels({}), approved={}),
    "make curves": lambda s: run_steps(structure_to_curves(s, Axis.I, GRID)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_changes_an_approved_slice(edit):
    region = approve(make_region(), K6, J9)
    edited = EDITS[edit](region)
    final = derive_masks(Document({1: edited}), GRID)[1].masks
    for at in K6, J9:
        assert SliceMask.from_pixels(read_section(final, GRID, at)) == region.approved[at]


def test_a_sheet_cuts_all_but_the_approved_slices():
    region = approve(make_region(), K6)
    line = make_curve([(9.5, 0), (9.5, 21)], closed=False)
    sheet = replace(Structure(2, "").with_curves(K3, (line,), GRID), cuts=1)
    masks = derive_masks(Document({1: region, 2: sheet}), GRID)
    whole, (k, _, i) = unpacked(region.masks, GRID), np.indices(GRID.shape)
    is_far = (i > 9.5) & (k != 6)
    assert_array_equal(unpacked(masks[1].masks, GRID), whole & ~is_far)
    assert_array_equal(unpacked(masks[2].masks, GRID), whole & is_far)


def test_a_script_that_overwrites_an_approved_slice_lifts_just_that_approval():
    region = approve(make_region(), K3, K6)
    before = unpacked(region.masks, GRID).astype(int)
    after = before.copy()
    after[6] = 0
    document = apply_voxel_edits(Document({1: region}), {1: region.masks}, before, after, GRID)
    assert list(document.structures[1].approved) == [K3]
    assert_array_equal(unpacked(document.structures[1].masks, GRID), after)


def test_a_later_curve_or_stroke_overrules_just_the_clicked_voxels_that_it_contradicts():
    across = Click(SliceIndex(Axis.J, 10), ((9, 4), (9, 8)), is_inside=False)
    region = replace(make_region(), clicks=(across,)).with_curves(K6, DISC, GRID)
    assert [click.voxels[:, 2].tolist() for click in region.clicks] == [[4, 5], [7, 8]]
    pixels = read_section(region.masks, GRID, plane := SliceIndex(Axis.I, 9))
    pixels[8, 10] = True
    painted = fill_at_random(replace_section(region, plane, pixels, GRID), 1)
    assert unpacked(painted.masks, GRID)[4:9, 10, 9].tolist() == [0, 0, 1, 0, 1]


@pytest.mark.parametrize("seed", range(20))
def test_a_trimmed_scribble_touches_just_the_voxels_that_it_keeps(seed):
    click = scribble(np.random.default_rng(seed), 6)
    is_unwanted = click.voxels.sum(axis=1) % 7 == 0
    parts = trim_clicks([click], lambda _: is_unwanted)
    assert_array_equal(np.vstack([part.voxels for part in parts]), click.voxels[~is_unwanted])


def test_marks_go_with_the_last_curve_and_into_the_curves_that_are_made_of_a_region():
    click = Click(K6, ((1, 1),), is_inside=True)
    region = replace(make_region(), clicks=(click,), is_extended=True).with_gaps(GRID)
    assert EDITS["delete the keys"](region).drawing == Structure(1, "").drawing
    region = fill_at_random(region, 2)
    keyed = run_steps(structure_to_curves(region, Axis.K, GRID))
    assert (keyed.clicks, keyed.gaps) == ((), ())
    assert_array_equal(unpacked(keyed.masks, GRID), unpacked(region.masks, GRID))


def test_painting_in_another_view_never_turns_the_main_axis():
    region = fill_at_random(make_region().with_curves(J9, DISC, GRID), 0)
    for j in 1, 3, 5:
        pixels = read_section(region.masks, GRID, plane := SliceIndex(Axis.J, j))
        pixels[3, :2] = True
        region = replace_section(region, plane, pixels, GRID)
    assert sorted(region.keys) == [J9, K3, K10]
