"""No wrong export, and no work lost."""

import numpy as np
from PyQt6.QtTest import QTest

import interslice
from driver import Button, Key, Modifier, wait_until
from interslice_app.session import background
from phantoms import circle, dice


def draw_third_curve(user, tube):
    user.scroll_to(12)
    user.drag(tube.outline(12))
    wait_until(lambda: user.window.status.activity.text() == "Filling")


def test_long_work_leaves_the_window_alive_and_can_be_stopped(drawn, tube, endless_fill):
    draw_third_curve(drawn, tube)
    drawn.scroll_to(8)
    QTest.mouseClick(drawn.window.status.stop_button, Button.LeftButton)
    drawn.settle()
    assert "Resume" in drawn.hint
    assert not drawn.session.structure.filled
    endless_fill()
    QTest.mouseClick(drawn.window.status.resume_button, Button.LeftButton)
    drawn.settle()
    assert len(drawn.session.structure.filled) == 16


def test_an_export_is_never_half_filled(drawn, tube, endless_fill, tmp_path):
    path = tmp_path / "mask.nii"
    draw_third_curve(drawn, tube)
    drawn.start_export()
    drawn.finish_export(path)
    drawn.press(Key.Key_Escape)
    drawn.settle()
    assert "Nothing was exported" in drawn.hint
    assert not path.exists()
    endless_fill()
    drawn.export(path)
    assert dice(interslice.load(path).voxels[3:22], tube.truth[3:22]) > 0.95


def test_overlapping_structures_lose_no_voxel_unasked(drawn, tube, tmp_path):
    drawn.press(Key.Key_N, Modifier.ControlModifier)
    for k in (8, 14):
        drawn.scroll_to(k)
        drawn.drag(circle(*tube.centre(k), 5))
    drawn.export(tmp_path / "mask.nii")
    assert "more than one structure" in drawn.answer("A file per structure")
    drawn.settle()
    assert not (tmp_path / "mask.nii").exists()
    large, small = (interslice.load(tmp_path / f"mask_label{n}.nii").voxels for n in (1, 2))
    assert np.sum((large == 1) & (small == 2)) > 300

    drawn.export(tmp_path / "mask.nii")
    drawn.answer("A file per structure")
    assert "mask_label1.nii" in drawn.answer("Cancel")
    drawn.export(tmp_path / "mask.nii")
    drawn.answer("Smaller on top")
    drawn.settle()
    assert np.array_equal(interslice.load(tmp_path / "mask.nii"), np.maximum(large, small))


def test_an_export_does_not_replace_the_scan(drawn, tmp_path):
    scan = tmp_path / "scan.nii.gz"
    before = scan.read_bytes()
    drawn.start_export()
    drawn.finish_export(scan, replace=True)
    assert "is an input" in drawn.answer("OK")
    assert scan.read_bytes() == before
    assert drawn.session.has_unsaved_work


def test_opening_a_scan_asks_and_a_bad_one_changes_nothing(drawn, tmp_path):
    document = drawn.session.document
    (tmp_path / "<b>bad.nii").write_text("not a scan")
    drawn.open(tmp_path / "<b>bad.nii")
    assert "<b>bad.nii: It is not a NIfTI file" in drawn.answer("OK")
    interslice.save(interslice.Volume(np.zeros((4, 4, 4))), tmp_path / "blank.nii")
    drawn.open(tmp_path / "blank.nii")
    assert "blank.nii: The image is constant" in drawn.answer("OK")
    drawn.open(tmp_path / "scan.nii.gz")
    drawn.answer("Cancel")
    assert drawn.session.document is document
    drawn.open(tmp_path / "scan.nii.gz")
    drawn.answer("Discard")
    assert not drawn.session.document.drawn


def test_a_failure_in_the_engine_is_shown_and_the_curves_stay(drawn, tube, monkeypatch):
    def fail(*_):
        raise RuntimeError("device lost")

    monkeypatch.setattr(background, "fill_gap", fail)
    drawn.scroll_to(12)
    drawn.drag(tube.outline(12))
    assert "device lost" in drawn.answer("OK")
    assert len(drawn.session.structure.keys) == 3
