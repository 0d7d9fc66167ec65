"""The list of structures, and operations on them."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_array_equal
from PyQt6.QtGui import QColor
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QColorDialog

import interslice
from driver import CTRL, Button, Key
from interslice_app.gui.dialogs.operation import OperationDialog
from interslice_app.gui.panels.structure_list import COLOUR, EYE, LOCK, VOLUME
from phantoms import circle


def undo_text(user):
    user.settle()
    return user.window.action_set["undo"].text()


def coloured(user, widget=None):
    return np.count_nonzero(np.ptp(user.screenshot(widget or user.view()), axis=2) > 25)


@pytest.fixture
def two(drawn):
    """A second structure, selected, that overlaps the first."""
    drawn.press(Key.Key_N, CTRL)
    for k in 14, 21:
        drawn.scroll_to(k)
        drawn.drag(circle(40, 34, 9))
    drawn.settle()
    return drawn


def test_colour_label_and_name_are_undone_by_name_and_reach_the_export(two, tmp_path):
    panel = two.mode_panel
    two.click_row(1, COLOUR)
    two.dialog(QColorDialog).setCurrentColor(QColor("#ff0080"))
    two.dialog(QColorDialog).accept()
    two.focus()
    assert (undo_text(two), two.session.editor.structure.label) == ("Undo change colour", 2)
    two.type_number(panel.label, "1")
    assert (two.status, panel.label.value()) == ("Label 1 belongs to Structure 1.", 2)
    two.type_number(panel.label, "300")
    two.rename("node")
    two.export(tmp_path / "a.seg.nrrd", "3D Slicer segmentation")
    read = interslice.load_labels(tmp_path / "a.seg.nrrd").structures
    assert (read[1].colour, read[300].name) == ((255, 0, 128), "node")
    shown = panel.structures.topLevelItem(1).text(VOLUME).removesuffix(" mL")
    assert float(shown) == pytest.approx(read[300].millilitres, rel=1e-3)
    for name in "rename", "change label", "change colour":
        assert undo_text(two) == f"Undo {name}"
        two.press(Key.Key_Z, CTRL)
    assert list(two.session.editor.document.structures) == [1, 2]


def test_a_hidden_structure_is_in_no_view_takes_no_edit_and_is_still_exported(drawn, tmp_path):
    drawn.press(Key.Key_V)
    voxels = drawn.voxels()
    drawn.settle_3d()
    before = coloured(drawn), coloured(drawn, drawn.view_3d)
    drawn.click_row(1, EYE)
    drawn.drag(circle(60, 20, 6))
    drawn.settle_3d()
    assert "hidden" in drawn.status
    assert coloured(drawn) < before[0] / 3
    assert coloured(drawn, drawn.view_3d) < before[1] / 10
    drawn.export(tmp_path / "mask.nii")
    assert_array_equal(interslice.load(tmp_path / "mask.nii"), voxels)


def test_nothing_changes_a_locked_structure(drawn, tube):
    drawn.click_row(1, LOCK)
    voxels, document = drawn.voxels(), drawn.session.editor.document
    for key in Key.Key_1, Key.Key_6, Key.Key_7, Key.Key_8, Key.Key_I:
        drawn.press(key)
        drawn.drag(circle(*tube.centre(21), 5))
    drawn.press(Key.Key_9)
    drawn.drag_3d([(0, 0, 0), (80, 0, 0), (80, 0, 12), (0, 64, 12)])
    drawn.press(Key.Key_Delete)
    drawn.scroll_to(10)
    for key in Key.Key_Return, Key.Key_E:
        drawn.press(key)
    drawn.operate("smooth", is_new=False)
    panel = drawn.mode_panel
    drawn.type_number(panel.label, "7")
    QTest.mouseClick(panel.delete_button, Button.LeftButton)
    assert_array_equal(drawn.voxels(), voxels)
    assert "is locked" in drawn.status
    assert drawn.session.editor.document is document
    drawn.operate("margin")
    assert drawn.voxels(2).sum() > voxels.sum()


@pytest.mark.parametrize(
    ("action", "combine"),
    [("union", np.logical_or), ("subtract", np.greater), ("intersect", np.logical_and)],
)
def test_two_structures_are_combined_in_one_undo_step(two, action, combine):
    first, second = two.voxels(1), two.voxels(2)
    two.operate(action)
    assert_array_equal(two.voxels(2), combine(second, first))
    assert_array_equal(two.voxels(1), first)
    assert undo_text(two) == f"Undo {action}"
    two.press(Key.Key_Z, CTRL)
    assert_array_equal(two.voxels(2), second)
    assert two.pane().slider.keys == [14, 21]


def test_holes_islands_smoothing_and_shrinking(opened, tmp_path):
    opened.drag(circle(30, 30, 14))
    opened.drag(circle(30, 30, 5), modifier=CTRL)
    opened.drag(circle(65, 15, 4))
    opened.drag(circle(65, 45, 7))
    opened.operate("holes")
    assert opened.status == "That changes no voxel."
    opened.operate("holes", choice="All that is enclosed on each slice")
    assert opened.voxels()[12, 30, 30]
    opened.operate("sift", "0.15", "Islands of at least this volume")
    assert opened.voxels()[12, [15, 45], 65].tolist() == [False, True]
    opened.export_mesh(tmp_path / "one.stl")
    opened.answer("Only the largest")
    opened.operate("sift")
    mesh, size = trimesh.load(tmp_path / "one.stl"), opened.voxels().sum()
    assert (mesh.body_count, opened.voxels()[12, 45, 65]) == (1, False)
    assert mesh.volume == pytest.approx(1000 * opened.session.grid.millilitres(size), rel=0.02)
    opened.operate("margin", "-5", is_new=False)
    assert (opened.status, opened.voxels().sum()) == (
        "Nothing was changed, because nothing would be left.",
        size,
    )
    opened.operate("smooth", "3", is_new=True)
    assert opened.session.editor.structure.name == "Structure 1 smoothed"
    assert opened.voxels().sum() == pytest.approx(size, rel=0.03)


def test_an_operation_waits_for_the_whole_fill_and_undo_takes_it_back(drawn, tube, endless_fill):
    drawn.scroll_to(12)
    drawn.drag(tube.outline(12))
    for _ in range(2):
        drawn.press(Key.Key_G)
        drawn.accept(OperationDialog)
    drawn.wait_for_ticks(5)
    assert list(drawn.session.editor.document.structures) == [1]
    drawn.press(Key.Key_Z, CTRL)
    endless_fill()
    drawn.session.resume()
    assert (drawn.voxels(2) >= drawn.voxels(1)).all()
    assert (
        list(drawn.session.editor.document.structures),
        len(drawn.session.editor.document.structures[1].keys),
    ) == ([1, 2], 3)


def test_changing_one_part_of_a_cut_leaves_the_other_as_it_was(drawn):
    drawn.press(Key.Key_N, CTRL)
    drawn.press(Key.Key_4)
    drawn.drag([(10, 30), (70, 30)])
    drawn.pick(drawn.fill_panel.cuts, "Structure 1")
    rest, part = drawn.voxels(1), drawn.voxels(2)
    drawn.click_row(1, LOCK)
    drawn.drag([(10, 20), (70, 20)])
    assert_array_equal(drawn.voxels(1), rest)
    drawn.click_row(1, LOCK)
    drawn.operate("margin", "2", is_new=False)
    assert_array_equal(drawn.voxels(1), rest)
    assert drawn.voxels(2).sum() > part.sum() > 0
