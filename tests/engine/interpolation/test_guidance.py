"""A fill's doubt and suggested slice, a structure's ends, and the user's options."""

import numpy as np
import pytest

import interslice
import phantoms
from interslice.curves.rasterise import rasterise
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
from interslice.model.curve_json import curves_from_json
from phantoms import curve_file, dice, imaged, loop_curve, only_slices

K, J, I = np.ogrid[:49, :64, :80]  # noqa: E741


@pytest.mark.parametrize("method", ["regions", "paths"])
def test_the_suggestion_goes_where_the_image_fails_and_not_to_the_longest_gap(method):
    truth = np.hypot(I - 36 - 7 * np.sin(K / 5), J - 32) < 10
    volume = imaged(truth & ((K < 30) | (K > 46)), noise=25)
    result = interslice.fill(volume, only_slices(truth, [0, 28, 48]), method=method)
    segment = result.structures[1]
    assert list(segment.doubt) == [("k", n) for n in range(1, 48) if n != 28]
    assert all(0 <= doubt <= 1 for doubt in segment.doubt.values())
    assert segment.doubt["k", 38] > 2 * segment.doubt["k", 14]
    assert segment.suggestion.axis == "k"
    assert 33 <= segment.suggestion.slice <= 43


def test_with_nothing_to_fill_there_is_no_suggestion():
    tube = phantoms.BentTube()
    segment = interslice.fill(tube.volume, only_slices(tube.truth, [3])).structures[1]
    assert (segment.doubt, segment.suggestion) == ({}, None)


@pytest.mark.parametrize(
    ("method", "min_dice"), [("regions", 0.95), ("paths", 0.95), ("shape", 0.75)]
)
def test_one_curve_and_two_ends_make_a_ball(method, min_dice):
    ball = (K - 24) ** 2 + (J - 32) ** 2 + (I - 40) ** 2 < 14.5**2
    curves = curve_file(loop_curve(40, 32, 24, 14.5), ends=[{"slice": 9}, {"slice": 39}])
    voxels = interslice.fill(imaged(ball, (1, 1, 1)), curves, method=method).voxels
    assert dice(voxels, ball) > min_dice
    assert not voxels[:10].any()
    assert not voxels[39:].any()


def test_nothing_is_filled_between_two_ends():
    truth = (np.hypot(I - 40, J - 32) < 9) & (abs(K - 24) > 8)
    loops = [loop_curve(40, 32, k, 9) for k in (2, 46)]
    curves = curve_file(*loops, ends=[{"slice": 16}, {"slice": 32}])
    voxels = interslice.fill(imaged(truth), curves).voxels
    assert not voxels[16:33].any()
    assert dice(voxels[2:47], truth[2:47]) > 0.9


@pytest.mark.parametrize("method", ["regions", "paths"])
@pytest.mark.parametrize("setting", [{"k_d": 8}, {"k_g": 0.02}, {"search_width": 5}], ids=str)
def test_each_advanced_setting_reaches_the_engine(method, setting):
    volume, truth = phantoms.faint_ball()
    default, changed = (
        interslice.fill(volume, only_slices(truth, [4, 10]), method=method, **options).voxels
        for options in ({}, setting)
    )
    assert 0.3 < dice(default, changed) < 1


@pytest.mark.parametrize("truth", [phantoms.ring(), phantoms.branch()], ids=["ring", "branch"])
def test_a_filled_slice_becomes_curves_that_cover_the_same_pixels(runtime, truth):
    volume = imaged(truth)
    loops = [loop_curve(40, 32, 0, 9), loop_curve(40, 32, 24, 20)]
    (gap,) = curves_from_json(curve_file(*loops), volume.grid).drawn_structures[0].gaps
    for filled in filter(None, fill_gap(Registration(runtime, volume), gap)):
        assert rasterise(filled.curves(), truth.shape[1:]).dice(filled.mask) > 0.98
