"""Saving a project and opening it again."""

import errno
import os
import threading
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QMessageBox

import interslice
from driver import CTRL, Button, Key, wait_until
from interslice.errors import OutputError
from interslice.image.grid import Grid
from interslice.io.project import project_file
from interslice_app.session import scheduler
from interslice_app.session.recovery import get_recovery_folder
from phantoms import circle
from projects import rewrite


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.interslice"


@pytest.fixture
def put_away(drawn, path):
    """The voxels of a project that is saved and closed."""
    voxels = drawn.voxels()
    drawn.save(path)
    drawn.press(Key.Key_W, CTRL)
    drawn.settle()
    return voxels


def test_it_reopens_voxel_for_voxel_with_no_engine_and_goes_on_being_edited(
    drawn, tube, path, monkeypatch
):
    drawn.press(Key.Key_M)
    drawn.press(Key.Key_3)
    drawn.drag([(40, 10), (50, 40)])
    drawn.scroll_to(7)
    voxels, before = drawn.voxels(), drawn.session
    drawn.save(path)
    assert drawn.window.windowTitle() == "work.interslice — Interslice"
    drawn.press(Key.Key_W, CTRL)
    monkeypatch.setattr(scheduler, "fill_gap", None)
    QTest.mouseClick(drawn.window.welcome_page.recent_buttons[0], Button.LeftButton)
    assert_array_equal(drawn.voxels(), voxels)
    after = drawn.session
    assert (after.view.window_level, after.view.rendering, after.view.cursor) == (
        before.view.window_level,
        before.view.rendering,
        before.view.cursor,
    )
    assert not after.has_unsaved_work
    monkeypatch.undo()
    drawn.scroll_to(21)
    handle = np.array(after.editor.structure.curves[drawn.view().plane][0].points[0])
    drawn.drag([handle, handle + 2, handle + 4])
    assert (drawn.voxels() != voxels)[12].any()
    assert "•" in drawn.window.windowTitle()
    drawn.press(Key.Key_S, CTRL)
    drawn.settle()
    assert_array_equal(interslice.load_labels(path), drawn.voxels())


def test_closing_asks_also_after_an_export_and_save_then_closes(drawn, path, tmp_path):
    drawn.export(tmp_path / "mask.nii")
    assert not drawn.window.close()
    drawn.answer("Cancel")
    assert not drawn.window.close()
    drawn.answer("Save")
    drawn.type_path(tmp_path / "work")
    wait_until(lambda: not drawn.window.isVisible())
    assert_array_equal(interslice.load_labels(path), interslice.load(tmp_path / "mask.nii"))


def test_closing_during_a_save_waits_for_it(drawn, path):
    drawn.save(path)
    drawn.drag(circle(65, 15, 6))
    drawn.press(Key.Key_S, CTRL)
    assert not drawn.window.close()
    wait_until(lambda: not drawn.window.isVisible())
    assert interslice.load_labels(path).voxels[21, 15, 65]


def test_a_failed_save_keeps_the_old_file_the_window_and_the_question(drawn, path, monkeypatch):
    def full(_):
        if threading.current_thread().name != "autosave":  # That is on another disk.
            raise OSError(errno.ENOSPC, "No space left on device")

    drawn.save(path)
    before = path.read_bytes()
    drawn.rename("liver")
    monkeypatch.setattr(os, "fsync", full)
    drawn.window.close()
    drawn.answer("Save")
    assert "No space left" in drawn.answer("OK")
    assert path.read_bytes() == before
    assert not drawn.window.close()
    drawn.answer("Cancel")


def test_a_read_only_project_stays_unsaved_and_another_name_is_offered(drawn, path, monkeypatch):
    def write(writer, saved, target):
        if target == path:
            raise OutputError(f"{target}: It is read-only.")
        real(writer, saved, target)

    drawn.save(path)
    drawn.rename("liver")
    real, other = project_file.ProjectWriter.write, path.with_name("other.interslice")
    monkeypatch.setattr(project_file.ProjectWriter, "write", write)
    drawn.window.close()
    drawn.answer("Save")
    assert "read-only" in drawn.dialog(QMessageBox).text()
    (autosaved,) = get_recovery_folder().glob("*/*.interslice")
    assert project_file.read_project(autosaved).document.structures[1].name == "liver"
    assert drawn.session.has_unsaved_work
    drawn.answer("Save as…")
    drawn.type_path(other)
    wait_until(lambda: not drawn.window.isVisible())
    names = [project_file.read_project(file).document.structures[1].name for file in (path, other)]
    assert names == ["Structure 1", "liver"]


def test_reopening_the_open_project_shows_what_was_just_saved(drawn, tube, path):
    drawn.save(path)
    (link := path.with_name("link.interslice")).symlink_to(path)
    keys = [3, 21]
    for k, reopen in (9, partial(drawn.open, path)), (15, partial(drawn.drop, link)):
        drawn.scroll_to(k)
        drawn.drag(tube.outline(k))
        before, keys = drawn.session, sorted([*keys, k])
        reopen()
        drawn.answer("Save")
        drawn.settle()
        assert drawn.session is not before
        assert sorted(plane.slice for plane in drawn.session.editor.structure.curves) == keys
        assert not drawn.session.has_unsaved_work


@pytest.mark.parametrize("action", ["open", "import"])
def test_a_project_whose_save_is_waiting_is_read_as_that_leaves_it(
    drawn, tube, path, monkeypatch, action
):
    def held(*arguments):
        while not gate.is_set():
            yield None
        yield from real(*arguments)

    drawn.save(path)
    gate, real = threading.Event(), scheduler.fill_gap
    monkeypatch.setattr(scheduler, "fill_gap", held)
    drawn.scroll_to(12)
    drawn.drag(tube.outline(12))
    drawn.press(Key.Key_S, CTRL)
    drawn.window.action_set[action].trigger()
    drawn.type_path(path)
    wait_until(lambda: not drawn.window.opener.is_reading)
    gate.set()
    drawn.settle()
    counts = [len(structure.curves) for structure in drawn.session.editor.document.drawn_structures]
    assert counts == {"open": [3], "import": [3, 3]}[action]


def test_a_curve_too_short_to_close_is_asked_about_and_saved_as_it_is(opened, path):
    opened.click([(20, 20), (40, 20)])
    points = opened.window.workbench.tools.curve.draft.points
    for answer in "Cancel", "Save":
        opened.press(Key.Key_W, CTRL)
        opened.answer(answer)
    opened.type_path(path)
    opened.settle()
    opened.open(path)
    assert not opened.session.has_unsaved_work
    opened.click([(30, 40)])
    opened.press(Key.Key_Return)
    assert opened.session.editor.structure.curves[opened.session.view.plane][0].points[:2] == tuple(
        points
    )


def test_a_save_waits_for_the_fill_unless_that_is_stopped(drawn, tube, endless_fill, path):
    drawn.scroll_to(12)
    drawn.drag(tube.outline(12))
    drawn.press(Key.Key_S, CTRL)
    drawn.type_path(path)
    drawn.wait_for_ticks(5)
    assert drawn.window.workbench.saver.is_busy
    assert not path.exists()
    drawn.press(Key.Key_Escape)
    drawn.settle()
    assert not project_file.read_project(path).document.is_filled
    endless_fill()
    drawn.open(path)
    assert len(drawn.session.editor.structure.filled) == 16


def test_another_windows_save_is_not_replaced_unasked(drawn, start_window, path):
    drawn.save(path)
    other = start_window()
    other.open(path)
    other.rename("theirs")
    other.press(Key.Key_S, CTRL)
    other.settle()
    drawn.focus()
    drawn.press(Key.Key_S, CTRL)
    assert "has been changed since" in drawn.answer("Cancel")
    assert project_file.read_project(path).document.structures[1].name == "theirs"


def test_a_moved_image_is_asked_for_and_then_remembered(
    user, put_away, path, scan, tmp_path_factory
):
    moved = scan.rename(tmp_path_factory.mktemp("away") / "other.nii.gz")
    user.open(path)
    assert "scan.nii.gz: No such file" in user.answer("Find file…")
    user.type_path(moved)
    assert_array_equal(user.voxels(), put_away)
    assert user.session.has_unsaved_work
    user.press(Key.Key_S, CTRL)
    user.settle()
    assert project_file.read_project(path).image.source.path == moved


@pytest.mark.parametrize("is_flipped", [False, True])
def test_a_changed_image_is_noticed_and_can_be_used(
    user, put_away, tube, path, tmp_path, is_flipped
):
    turn, step = np.eye(4), -1 if is_flipped else 1
    turn[0] = (-1, 0, 0, 79) if is_flipped else turn[0]
    changed = interslice.Volume(
        tube.volume.voxels[..., ::step] + 1, grid=Grid(tube.shape, tube.volume.affine @ turn)
    )
    interslice.save(changed, tmp_path / "scan.nii.gz")
    user.open(path)
    said = user.answer("Use this image")
    assert ("position differs" if is_flipped else "voxels differ") in said
    assert_array_equal(user.voxels(), put_away[..., ::step])
    assert bool(user.session.editor.structure.curves) != is_flipped
    assert (user.session.editor.saved.path, user.session.has_unsaved_work) == (None, True)


def test_a_newer_project_changes_nothing_and_a_view_that_does_not_fit_is_passed_over(drawn, path):
    drawn.save(path)
    view = {"selected": [], "cursor": {"k": 1e9}, "window": {"width": 0}, "rendering": {"crop": 3}}
    view["sketch"] = {"label": 1, "kind": "region", "axis": "k", "slice": 25, "points": [[1, 2]]}
    rewrite(path, "project.json", lambda index: index.update(view=view))
    drawn.open(path)
    session = drawn.session
    assert (session.view.window_level, drawn.view().plane.slice) == (session.scan.window_level, 24)
    assert session.editor.sketch is None
    rewrite(path, "project.json", lambda index: index.update(version=9))
    drawn.drop(path)
    assert "newer Interslice" in drawn.answer("OK")
    assert drawn.session is session


def test_a_project_on_a_sample_opens_again(user, path):
    user.window.action_set["sample"].trigger()
    voxels = user.voxels()
    user.save(path)
    user.open(path)
    assert_array_equal(user.voxels(), voxels)
