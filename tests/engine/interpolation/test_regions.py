"""Single gaps of `regions`: locality, swelling, lost tubes, and keys in other views."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from benchmarks.fitting.search import with_value
from interslice import Volume
from interslice.image.grid import Axis
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.parameters import DEFAULT_PARAMETERS
from interslice.interpolation.registration import Registration
from interslice.masks.labelmap import merge_labels
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex, StructureMask
from interslice.model.fill_options import FillOptions
from interslice.model.region_gaps import Marks, find_region_gaps
from phantoms import BentTube, dice, imaged

TUBE = BentTube()


def take_keys(truth, slices, axis=Axis.K):
    return {SliceIndex(axis, n): SliceMask.from_pixels(axis.slices(truth)[n]) for n in slices}


def find_gaps(keys, grid=TUBE.volume.grid, method=None):
    return find_region_gaps(Marks(keys), FillOptions(method), grid)


def fill_keys(registration, keys, method=None, parameters=DEFAULT_PARAMETERS):
    steps = (
        step
        for gap in find_gaps(keys, registration.volume.grid, method)
        for step in fill_gap(registration, gap, parameters)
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


@pytest.mark.parametrize(
    ("edited", "changed"),
    [(12, [(9, 12), (12, 15)]), (3, [(3, 6)]), (0, [(0, 3)]), (22, [(18, 22)])],
)
def test_a_key_changes_no_gap_beyond_its_neighbours(edited, changed):
    keys = take_keys(TUBE.truth, range(3, 19, 3))
    wider = SliceMask.from_pixels(TUBE.truth[edited] | TUBE.truth[7])
    gaps = find_gaps(keys | {SliceIndex(Axis.K, edited): wider})
    assert [(gap.first, gap.last) for gap in gaps if gap not in find_gaps(keys)] == changed


def test_three_keys_let_an_unseen_ball_swell_by_shape(runtime):
    k, j, i = np.ogrid[:41, :56, :56]
    ball = (k - 20) ** 2 + (j - 28) ** 2 + (i - 28) ** 2 < 20.5**2
    blank = Registration(runtime, imaged(np.zeros_like(ball), (1, 1, 1)))
    assert dice(fill_keys(blank, take_keys(ball, [0, 20, 40]), "shape"), ball) > 0.95


def test_the_tip_of_a_tube_does_not_swell_like_a_ball(runtime):
    k, j, i = np.ogrid[:61, :64, :80]
    tube = (np.hypot(i - 40, j - 30) < np.where(k > 3, 4, 1)) & (k >= 3)
    found = fill_keys(Registration(runtime, imaged(tube, (1, 1, 1))), take_keys(tube, [3, 33]))
    assert found.sum(axis=(1, 2)).max() < 1.7 * tube[33].sum()
    assert dice(found[:34], tube[:34]) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_a_faint_tube_is_followed_while_its_surroundings_drift_the_other_way(runtime, seed):
    """So a spinal cord bends through vertebrae that are tilted against it."""
    rng, (k, j, i) = np.random.default_rng(seed), np.ogrid[:20, :110, :64]
    centre = 40 + 0.4 * k + 0.07 * k**2
    distance = np.hypot(j - centre, i - 32)
    bone = ndimage.gaussian_filter(rng.normal(size=(160, 64)), 2)
    voxels = np.where(distance < 7, 0, 120 + 110 * bone[j + 2 * k, i] / bone.std())
    volume = Volume(voxels + rng.normal(0, 30, voxels.shape), (1, 1, 3))
    rough = np.hypot(j - centre - rng.uniform(-1, 1, k.shape), (i - 32) * 1.1) < 6
    keys, canal = take_keys(rough, [0, 19]), distance < 8

    def count_least_inside(parameters):
        found = fill_keys(Registration(runtime, volume), keys, parameters=parameters) > 0
        return min((found & canal).sum(axis=(1, 2)) / found.sum(axis=(1, 2)).clip(rough[0].sum()))

    assert count_least_inside(DEFAULT_PARAMETERS) > 0.9
    assert count_least_inside(with_value(DEFAULT_PARAMETERS, "course.max_shortfall", 2)) < 0.7


def test_a_wide_region_that_jumps_between_slices_is_not_taken_for_a_tube(runtime):
    """Serial sections may be out of line, which no smooth course can follow."""
    k, j, i = np.ogrid[:9, :72, :128]
    truth = np.hypot(j - 36, i - np.where(k < 2, 36, 76)) < 20
    found = fill_keys(Registration(runtime, imaged(truth, (1, 1, 1))), take_keys(truth, [0, 8]))
    assert dice(found, truth) > 0.9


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
