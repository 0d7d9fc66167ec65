"""Doubt, the suggested slice, ends, and the choice of method."""

import numpy as np
from numpy.testing import assert_array_equal
from PyQt6.QtTest import QTest

import interslice
from driver import Button, Key, Modifier
from phantoms import circle, dice, imaged

K, J, I = np.ogrid[:41, :64, :80]  # noqa: E741


def exported(user, path):
    user.export(path)
    return interslice.load(path).voxels


def test_the_slider_shows_doubt_and_one_key_goes_to_it(user, tmp_path):
    truth = np.hypot(I - 36 - 7 * np.sin(K / 5), J - 32) < 10
    interslice.save(imaged(truth & ((K < 24) | (K > 38)), noise=25), tmp_path / "scan.nii")
    user.open(tmp_path / "scan.nii")
    for k in (40, 22, 0):
        user.scroll_to(k)
        user.drag(circle(36 + 7 * np.sin(k / 5), 32, 10))
    user.settle()
    slider = user.pane().slider
    above_track = user.screenshot(slider)[:17]
    heights = [
        (above_track[:, round(slider.slice_to_x(k))] != above_track[0, 0]).any(1).sum()
        for k in (11, 35)
    ]
    assert 0 < heights[0] < heights[1]
    user.press(Key.Key_N)
    user.settle()
    assert 27 <= user.session.view.plane.slice <= 35
    assert "would help most here" in user.status
    assert "doubt" in user.pane().detail.text()


def test_a_filled_slice_becomes_a_key_in_one_undo_step(drawn, tube):
    drawn.scroll_to(12)
    before = drawn.session.editor.structure.filled[drawn.session.view.plane].mask
    drawn.press(Key.Key_Return)
    drawn.settle()
    assert drawn.pane().slider.keys == [3, 21, 12]
    assert drawn.session.editor.structure.keys[drawn.session.view.plane].dice(before) > 0.98
    drawn.press(Key.Key_Z, Modifier.ControlModifier)
    drawn.settle()
    assert drawn.session.editor.structure.filled[drawn.session.view.plane].mask == before


def test_ends_close_a_ball_from_one_curve(user, tmp_path):
    ball = (K - 20) ** 2 + (J - 32) ** 2 + (I - 40) ** 2 < 14.5**2
    interslice.save(imaged(ball, (1, 1, 1)), tmp_path / "scan.nii")
    user.open(tmp_path / "scan.nii")
    user.drag(circle(40, 32, 14.5))
    user.press(Key.Key_E)
    user.settle()
    assert "first slice that is clear" in user.status
    for k in (5, 35):
        user.scroll_to(k)
        user.press(Key.Key_E)
    assert dice(exported(user, tmp_path / "ball.nii"), ball) > 0.95
    assert "ends here" in user.pane().detail.text()
    assert not user.session.scheduler.predictions
    user.press(Key.Key_E)
    assert user.session.has_unsaved_work
    assert not exported(user, tmp_path / "half.nii")[21:].any()


def test_the_method_and_the_advanced_numbers_are_those_of_a_script(drawn, tube, tmp_path):
    drawn.export(tmp_path / "keys.nii", keys_only=True)
    scan, keys = (interslice.load(tmp_path / name) for name in ("scan.nii.gz", "keys.nii"))
    panel = drawn.fill_panel
    drawn.pick(panel.method, "Paths")
    assert not panel.numbers["k_d"].isVisible()
    QTest.mouseClick(panel.advanced, Button.LeftButton)
    drawn.settle()
    for name, text in ("k_d", "3"), ("k_g", "0.5"), ("search_width", "1"):
        drawn.type_number(panel.numbers[name], text)
    wanted = interslice.fill(scan, keys, method="paths", k_d=3, k_g=0.5, search_width=1)
    assert_array_equal(exported(drawn, tmp_path / "a.nii"), wanted)
    QTest.mouseClick(panel.defaults, Button.LeftButton)
    default = exported(drawn, tmp_path / "b.nii")
    assert_array_equal(default, interslice.fill(scan, keys, method="paths"))
    assert not np.array_equal(default, wanted)
