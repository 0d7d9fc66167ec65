import numpy as np
import pytest
from numpy.testing import assert_array_equal

from interslice.curves.rasterise import rasterise
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.interpolation.area_prior import law_areas, swelling
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.prediction import predict
from interslice.interpolation.registration import Registration
from interslice.interpolation.workspace import Workspace
from interslice.masks.labelmap import merge_labels
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex, StructureMask
from interslice.model.fill_options import FillOptions
from interslice.model.gaps import region_gaps
from phantoms import BentTube, dice, imaged

TUBE = BentTube()


def keys_on(truth, slices, axis=Axis.K):
    return {SliceIndex(axis, n): SliceMask.of(axis.slices(truth)[n]) for n in slices}


def gaps_of(keys):
    return region_gaps(keys, FillOptions())


def filled(registration, keys):
    steps = (step for gap in gaps_of(keys) for step in fill_gap(registration, gap))
    fills = {each.plane: each.mask for each in steps if each}
    return merge_labels(registration.volume.grid, {1: StructureMask(keys, fills)}).voxels


def test_precomputation_goes_outward_and_stays_within_its_budget(runtime, monkeypatch):
    registration, order = Registration(runtime, TUBE.volume, budget=6 * 8 * 64 * 80), []
    register = registration._register
    monkeypatch.setattr(registration, "_register", lambda p: order.append(p.slice) or register(p))
    assert list(registration.precompute(SliceIndex(Axis.K, 10)))[-1] == (6, 6)
    assert order == [9, 10, 8, 11, 7, 12]
    for lower in 12, 0, 9:
        registration.flows(SliceIndex(Axis.K, lower))
    assert order[6:] == [0, 9], "a kept pair is reused, and the oldest is dropped"


def test_a_result_does_not_depend_on_the_cache(runtime):
    keys = keys_on(TUBE.truth, [3, 21])
    ready = Registration(runtime, TUBE.volume)
    list(ready.precompute(SliceIndex(Axis.K, 20)))
    list(ready.precompute(SliceIndex(Axis.I, 0)))
    assert_array_equal(filled(ready, keys), filled(Registration(runtime, TUBE.volume, 0), keys))


def test_changing_a_key_changes_only_the_gaps_near_it():
    keys = keys_on(TUBE.truth, range(0, 25, 3))
    changed = keys | {SliceIndex(Axis.K, 12): SliceMask.of(TUBE.truth[12] | TUBE.truth[3])}
    assert [gap.first for gap in gaps_of(changed) if gap not in gaps_of(keys)] == [6, 9, 12, 15]


def test_three_keys_let_an_unseen_ball_swell(runtime):
    k, j, i = np.ogrid[:41, :56, :56]
    ball = (k - 20) ** 2 + (j - 28) ** 2 + (i - 28) ** 2 < 20.5**2
    blank = Registration(runtime, imaged(ball & False, (1, 1, 1)))
    assert dice(filled(blank, keys_on(ball, [0, 20, 40])), ball) > 0.8


def test_a_tip_may_swell_like_a_ball_until_further_keys_show_a_tube(runtime):
    k, j, i = np.ogrid[:61, :64, :80]
    tube = (np.hypot(i - 40, j - 30) < np.where(k > 3, 4, 1)) & (k >= 3)
    registration = Registration(runtime, imaged(tube, (1, 1, 1)))

    def widest(slices):
        gap = gaps_of(keys_on(tube, slices))[0]
        space = Workspace(registration, gap.axis, gap.keys, gap.length)
        return max(law_areas(gap, space) * np.exp(swelling(gap, space, match=0))) / gap.end.area

    assert widest([3, 33, 57]) == pytest.approx(4)
    assert widest([3, 33]) > 8


@pytest.mark.parametrize("axis", [Axis.I, Axis.J])
@pytest.mark.parametrize("swell", [7, -6])
def test_a_key_in_another_view_is_kept_and_corrects_its_surroundings(runtime, axis, swell):
    k, j, i = np.ogrid[:21, :60, :64]
    truth = np.hypot(j - 30, i - 30) < 15 + swell * np.sin(k * np.pi / 20)
    blank = Registration(runtime, imaged(truth & False, (1, 1, 1), noise=0))
    keys = keys_on(truth, [0, 20])
    before, after = filled(blank, keys), filled(blank, keys | keys_on(truth, [30], axis))
    assert_array_equal(axis.slices(after)[30], axis.slices(truth)[30])
    errors = [np.sum(axis.slices(each ^ truth)[[27, 28, 32, 33]]) for each in (before, after)]
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("direction", [1, -1])
def test_one_key_predicts_the_outline_further_on(runtime, direction):
    ((key, mask),) = keys_on(TUBE.truth, [12]).items()
    stream = list(
        filter(
            None, predict(Registration(runtime, TUBE.volume), key, mask, direction, FillOptions())
        )
    )
    assert [each.plane.slice for each in stream] == [12 + direction * n for n in range(1, 13)]
    taken = rasterise(stream[7].curves(), (64, 80)).within(Box.whole((64, 80)))
    assert dice(taken, TUBE.truth[12 + 8 * direction]) > 0.93


def test_a_predicted_ring_keeps_its_hole(runtime):
    k, j, i = np.ogrid[:8, :64, :80]
    ring = abs(np.hypot(i - 35 - k, j - 32) - 16) < 5
    ((key, mask),) = keys_on(ring, [0]).items()
    *_, last = predict(Registration(runtime, imaged(ring)), key, mask, 1, FillOptions())
    assert [curve.hole for curve in last.curves()] == [False, True]
    assert dice(rasterise(last.curves(), (64, 80)).within(Box.whole((64, 80))), ring[7]) > 0.93
