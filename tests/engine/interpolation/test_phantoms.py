"""Hard cases whose answer is known, scored on the slices that were not drawn."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import interslice
import phantoms
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.parameters import DEFAULT_PARAMETERS, PathParameters
from interslice.interpolation.registration import Registration
from interslice.model.curve_json import curves_from_json
from phantoms import curve_file, dice, imaged, only_slices, point_curve, sheet_curve

K, J, I = np.ogrid[:25, :64, :80]  # noqa: E741
by_the_image = pytest.mark.parametrize("method", ["regions", "paths"])


def fill_and_score(volume, truth, drawn, method=None):
    labels = interslice.fill(volume, only_slices(truth, drawn), "k", method=method).voxels
    between = np.setdiff1d(range(drawn[0], drawn[-1]), drawn)
    return labels, dice(labels[between], truth[between])


@by_the_image
def test_a_cross_that_only_its_texture_shows(method):
    volume, truth = phantoms.striped_cross()
    drawn = [0, 16, 32, 48, 49]
    ours, blind = (fill_and_score(volume, truth, drawn, name)[1] for name in (method, "shape"))
    assert ours > max(0.85, blind + 0.02)


@by_the_image
def test_a_thin_tube_is_followed_past_a_brighter_decoy(method):
    volume, truth, decoy = phantoms.tube_and_decoy()
    assert not (truth[0] & truth[24]).any()
    assert fill_and_score(volume, truth, [0, 24], "shape")[1] < 0.4
    labels, score = fill_and_score(volume, truth, [0, 24], method)
    assert score > 0.9
    assert ndimage.label(labels)[1] == 1
    assert not labels[decoy].any()


@by_the_image
@pytest.mark.parametrize("drawn", [np.s_[:], np.s_[::-1]], ids=["parting", "joining"])
def test_a_branch(method, drawn):
    truth = phantoms.branch()[drawn]
    labels, score = fill_and_score(imaged(truth), truth, [0, 24], method)
    assert score > 0.95
    assert [ndimage.label(labels[drawn][k])[1] for k in (5, 19)] == [1, 2]


@by_the_image
def test_a_ring_keeps_its_hole(method):
    labels, score = fill_and_score(imaged(phantoms.ring()), phantoms.ring(), [0, 24], method)
    assert score > 0.95
    assert all(ndimage.label(pixels == 0)[1] == 2 for pixels in labels)


@pytest.mark.parametrize("method", ["regions", "paths", "shape"])
def test_a_structure_cut_off_by_the_edge_of_the_scan(method):
    truth = np.hypot(I - 0.4 * K, J - 60) < 14
    assert fill_and_score(imaged(truth), truth, [0, 24], method)[1] > 0.93


def test_a_faint_ball_swells_between_its_two_caps():
    volume, truth = phantoms.faint_ball()
    assert truth[12].sum() > 20 * truth[3].sum()
    assert fill_and_score(volume, truth, [3, 21])[1] > 0.9


def test_a_faint_tube_does_not_swell_like_a_ball():
    truth = np.hypot(I - 40 - 0.4 * K, J - 30) < 4
    assert fill_and_score(imaged(truth, noise=120), truth, [2, 22])[1] > 0.88


@pytest.mark.parametrize("method", ["regions", "shape"])
def test_a_cylinder_in_pure_noise_keeps_its_shape(method):
    truth = np.broadcast_to(np.hypot(I - 40, J - 30) < 12, (25, 64, 80))
    assert fill_and_score(imaged(np.zeros_like(truth)), truth, [2, 22], method)[1] > 0.98


def test_shape_takes_no_notice_of_the_image():
    tube = phantoms.BentTube()
    scans = tube.volume, imaged(phantoms.ring())
    first, second = (fill_and_score(scan, tube.truth, [3, 12, 21], "shape")[0] for scan in scans)
    assert np.array_equal(first, second)


def test_shape_slides_between_outlines_that_do_not_overlap():
    truth = np.hypot(I - 15 - 2 * K, J - 20 - K) < 6
    assert fill_and_score(imaged(np.zeros_like(truth)), truth, [0, 24], "shape")[1] > 0.95


def sheet_error(sheet, spacing=(1, 1, 2)):
    i, j, k = ((sheet.mesh.vertices - (-20, 35, 110)) / spacing).T
    return np.abs(j - phantoms.wavy_sheet(i, k))[(k > 0.5) & (k < 23.5)].mean()


@pytest.mark.parametrize("turn", [1, -1], ids=["drawn alike", "drawn back"])
@pytest.mark.parametrize("profile", ["wall", "edge", "layers"])
def test_a_wavy_sheet(profile, turn):
    across = J - phantoms.wavy_sheet(I, K)
    images = {"edge": 1 / (1 + np.exp(2 * across)), "layers": np.cos(0.7 * across) / 2}
    volume = imaged(images[profile], (1, 1, 2)) if profile in images else phantoms.sheet_image()
    end = sheet_curve(24)
    curves = curve_file(sheet_curve(0), end | {"points": end["points"][::turn]})
    assert sheet_error(interslice.fill(volume, curves).structures[1]) < 0.5
    assert sheet_error(interslice.fill(volume, curves, method="shape").structures[1]) > 4


def test_the_forward_update_keeps_what_backtracking_does_not_reach():
    curves = curve_file(sheet_curve(0), sheet_curve(24, 28, 52))
    result = interslice.fill(phantoms.sheet_image(), curves)
    widths = result.voxels.any(axis=1).sum(axis=1)
    assert np.abs(widths - np.linspace(65, 25, 25)).max() < 10
    assert sheet_error(result.structures[1]) < 0.7


def test_a_moving_point_is_followed_better_between_pixels(runtime):
    volume = phantoms.point_image()
    (gap,) = (
        curves_from_json(curve_file(point_curve(0), point_curve(24)), volume.grid)
        .drawn_structures[0]
        .gaps
    )

    def error(subgrid):
        parameters = replace(DEFAULT_PARAMETERS, paths=PathParameters(subgrid=subgrid))
        slices = filter(None, fill_gap(Registration(runtime, volume), gap, parameters))
        misses = [filled.line - phantoms.winding_point(filled.plane.slice) for filled in slices]
        return np.linalg.norm(misses, axis=-1).mean()

    assert error(subgrid=True) < min(0.5, error(subgrid=False))


def test_a_track_keeps_to_the_middle_of_a_wide_vessel():
    x, y = phantoms.winding_point(K)
    volume = imaged(np.hypot(I - x, J - y) < 4, (1, 1, 2))
    track = interslice.fill(volume, curve_file(point_curve(0), point_curve(24))).structures[1]
    wanted = np.column_stack([*phantoms.winding_point(np.arange(25)), np.arange(25)])
    assert np.linalg.norm(track.points - volume.grid.to_ras(wanted), axis=1).mean() < 0.5
    steps = np.diff(wanted * (1, 1, 2), axis=0)
    assert track.length == pytest.approx(np.linalg.norm(steps, axis=1).sum(), rel=0.02)
