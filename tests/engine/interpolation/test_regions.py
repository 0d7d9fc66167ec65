"""The method `regions` on single gaps: its area prior, and keys in other views."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from interslice.image.grid import Axis
from interslice.interpolation.area_prior import compute_area_prior, compute_cap_correction
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.parameters import AreaParameters, GridParameters
from interslice.interpolation.registration import Registration
from interslice.interpolation.workspace import Workspace
from interslice.masks.labelmap import merge_labels
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex, StructureMask
from interslice.model.fill_options import FillOptions
from interslice.model.region_gaps import Marks, find_region_gaps
from phantoms import BentTube, dice, imaged

TUBE = BentTube()


def take_keys(truth, slices, axis=Axis.K):
    return {SliceIndex(axis, n): SliceMask.from_pixels(axis.slices(truth)[n]) for n in slices}


def find_gaps(keys, grid=TUBE.volume.grid):
    return find_region_gaps(Marks(keys), FillOptions(), grid)


def fill_keys(registration, keys):
    steps = (
        step
        for gap in find_gaps(keys, registration.volume.grid)
        for step in fill_gap(registration, gap)
    )
    fills = {step.plane: step.mask for step in steps if step}
    return merge_labels(registration.volume.grid, {1: StructureMask(keys, fills)}).voxels


def test_a_result_does_not_depend_on_the_cache(runtime):
    keys = take_keys(TUBE.truth, [3, 21])
    ready = Registration(runtime, TUBE.volume)
    list(ready.precompute(SliceIndex(Axis.K, 20)))
    list(ready.precompute(SliceIndex(Axis.I, 0)))
    assert_array_equal(
        fill_keys(ready, keys), fill_keys(Registration(runtime, TUBE.volume, 0), keys)
    )


def test_changing_a_key_changes_only_the_gaps_near_it():
    keys = take_keys(TUBE.truth, range(0, 25, 3))
    changed = keys | {SliceIndex(Axis.K, 12): SliceMask.from_pixels(TUBE.truth[12] | TUBE.truth[3])}
    assert [gap.first for gap in find_gaps(changed) if gap not in find_gaps(keys)] == [6, 9, 12, 15]


def test_three_keys_let_an_unseen_ball_swell(runtime):
    k, j, i = np.ogrid[:41, :56, :56]
    ball = (k - 20) ** 2 + (j - 28) ** 2 + (i - 28) ** 2 < 20.5**2
    blank = Registration(runtime, imaged(np.zeros_like(ball), (1, 1, 1)))
    assert dice(fill_keys(blank, take_keys(ball, [0, 20, 40])), ball) > 0.8


def test_a_tip_may_swell_like_a_ball_until_further_keys_show_a_tube(runtime):
    k, j, i = np.ogrid[:61, :64, :80]
    tube = (np.hypot(i - 40, j - 30) < np.where(k > 3, 4, 1)) & (k >= 3)
    registration = Registration(runtime, imaged(tube, (1, 1, 1)))

    def widest(slices):
        gap = find_gaps(take_keys(tube, slices), registration.volume.grid)[0]
        space = Workspace(registration, gap.axis, gap.keys, gap.length, GridParameters())
        prior = compute_area_prior(gap, space, AreaParameters())
        correction = compute_cap_correction(gap, space, 0, AreaParameters())
        return max(prior * np.exp(correction)) / gap.end.area

    assert widest([3, 33, 57]) == pytest.approx(4)
    assert widest([3, 33]) > 8


@pytest.mark.parametrize("axis", [Axis.I, Axis.J])
@pytest.mark.parametrize("swell", [7, -6])
def test_a_key_in_another_view_is_kept_and_corrects_its_surroundings(runtime, axis, swell):
    k, j, i = np.ogrid[:21, :60, :64]
    truth = np.hypot(j - 30, i - 30) < 15 + swell * np.sin(k * np.pi / 20)
    blank = Registration(runtime, imaged(np.zeros_like(truth), (1, 1, 1), noise=0))
    keys = take_keys(truth, [0, 20])
    before, after = fill_keys(blank, keys), fill_keys(blank, keys | take_keys(truth, [30], axis))
    assert_array_equal(axis.slices(after)[30], axis.slices(truth)[30])
    errors = [np.sum(axis.slices(found ^ truth)[[27, 28, 32, 33]]) for found in (before, after)]
    assert errors[1] < errors[0] / 2
