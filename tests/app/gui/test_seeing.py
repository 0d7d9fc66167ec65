"""Layouts, looks, the 3D presets, measures on screen, and what is remembered."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from PyQt6.QtCore import QPoint
from PyQt6.QtTest import QTest
from scipy import ndimage

import interslice
from angiograms import ct_with_bone
from commands import status
from driver import CTRL, PLAIN, Button, Key
from interslice.image.grid import Axis
from interslice_app.display import snapshots
from interslice_app.display.orientation import View
from interslice_app.gui.panes.layout import Layout
from interslice_app.tools.brush import BrushTool
from interslice_app.views.slice.readout import format_length, round_length
from interslice_resources.renderings import RENDERINGS
from phantoms import circle, only_slices


def shown_panes(user):
    user.settle()
    return [pane.title.text() for pane in user.window.workbench.panes.panes if pane.isVisible()]


def light_in_3d(user):
    user.settle_3d()
    return np.maximum(user.screenshot(user.view_3d)[:, 80:] - 12, 0).mean()


def slide(slider, start, stop):
    """Drag a slider between two fractions of its length."""
    points = [
        QPoint(round(5 + fraction * (slider.width() - 10)), slider.height() // 2)
        for fraction in (start, stop)
    ]
    QTest.mousePress(slider, Button.LeftButton, PLAIN, points[0])
    QTest.mouseMove(slider, points[1])
    QTest.mouseRelease(slider, Button.LeftButton, PLAIN, points[1])


@pytest.fixture
def ct(user, tmp_path):
    """A CT with bone, and the Display tab in front."""
    interslice.save(ct_with_bone()[0], tmp_path / "ct.nii")
    user.open(tmp_path / "ct.nii")
    tabs = user.window.workbench.sidebar.tabs.tabBar()
    QTest.mouseClick(tabs, Button.LeftButton, PLAIN, tabs.tabRect(1).center())
    return user.window.workbench.sidebar.display


def test_one_view_has_tabs_and_scissors_borrow_it(opened):
    panes = opened.window.workbench.panes
    opened.press(Key.Key_1, CTRL)
    assert shown_panes(opened) == ["Axial"]
    assert opened.view().width() > 0.95 * panes.width()
    QTest.mouseClick(panes.tabs, Button.LeftButton, PLAIN, panes.tabs.tabRect(2).center())
    assert (shown_panes(opened), opened.session.view.axis) == (["Sagittal"], Axis.I)
    for key, shown in (Key.Key_9, "3D"), (Key.Key_1, "Sagittal"):
        opened.press(key)
        assert shown_panes(opened) == [shown]
    for key, ratio in (Key.Key_3, 3), (Key.Key_4, 1):
        opened.press(key, CTRL)
        assert len(shown_panes(opened)) == 4
        assert opened.view(View.SAGITTAL).width() / opened.view().width() == pytest.approx(
            ratio, 0.05
        )


def test_structures_are_outlined_tinted_or_both(drawn, tube):
    def is_outlined_and_tinted():
        drawn.settle()
        green = (pixels := drawn.screenshot(drawn.view()))[..., 1] - pixels[..., 0]
        centre = drawn.on_screen(np.add(tube.centre(12), 3))[0]
        return np.count_nonzero(green > 110) > 30, green[centre.y(), centre.x()] > 20

    drawn.scroll_to(12)
    for wanted in (True, True), (True, False), (False, True):
        assert is_outlined_and_tinted() == wanted
        drawn.press(Key.Key_O)


def test_each_preset_gives_its_own_picture(user, ct):
    pictures = []
    for name in RENDERINGS:
        user.pick(ct.preset, name)
        assert light_in_3d(user) > 0.05, name
        pictures.append(user.screenshot(user.view_3d).tobytes())
    assert len(set(pictures)) == len(RENDERINGS)
    assert user.window.action_set["mip"].isChecked()


@pytest.mark.parametrize("preset", ["CT, see-through", "Maximum intensity"])
def test_the_opacity_slider_thins_the_scan(user, ct, preset):
    user.pick(ct.preset, preset)
    before = light_in_3d(user)
    slide(ct.opacity, 0.5, 0.15)
    assert light_in_3d(user) < before / 2


def test_the_crop_box_cuts_the_rendering_and_a_click_finds_what_is_seen(user, ct):
    def clicked():
        user.click_3d((48, 66, 20))
        return [user.session.view.cursor[axis] for axis in Axis]

    def is_lit(voxel):
        user.settle_3d()
        at = user.in_3d(voxel)[0]
        return user.screenshot(user.view_3d)[at.y() - 12, at.x() - 12].max() > 60

    user.look_from("front")
    user.pick(ct.preset, "CT bone")
    assert clicked() == pytest.approx([48, 75, 20], abs=1.5)
    user.pick(ct.preset, "CT skin")
    assert clicked() == pytest.approx([48, 90, 20], abs=1.5)
    assert (is_lit((75, 48, 20)), is_lit((20, 48, 20))) == (True, True)
    slide(ct.crop[Axis.I], 0, 0.4)  # From the patient's right, where i is high.
    assert (is_lit((75, 48, 20)), is_lit((20, 48, 20))) == (False, True)
    slide(ct.crop[Axis.J], 0, 0.5)
    assert clicked()[1] == pytest.approx(47, abs=2)
    QTest.mouseClick(ct.uncrop, Button.LeftButton)
    assert is_lit((75, 48, 20))


def test_a_click_in_3d_puts_the_crosshair_on_the_structure(drawn, tube):
    drawn.look_from("right")
    x, y = tube.centre(8)
    drawn.click_3d((x + 9, y, 8))
    assert [drawn.session.view.cursor[axis] for axis in Axis] == pytest.approx(
        [x + 9.5, y, 8], abs=1.2
    )


def test_the_pointer_reads_value_place_and_structure(drawn, tube):
    drawn.hover((28, 34))
    value = tube.volume.voxels[21, 34, 28]
    assert drawn.view().readout == [
        f"{value} · Structure 1",
        "L 0.4  A 65.6  S 162.5 mm",
        "Voxel i = 28, j = 34, k = 21",
    ]
    drawn.scroll_to(23)
    drawn.settle()
    value, _, voxel = drawn.view().readout
    assert (value, voxel) == (str(tube.volume.voxels[23, 34, 28]), "Voxel i = 28, j = 34, k = 23")


def test_titles_name_the_axis_and_count_from_zero(opened):
    for view in View:
        opened.scroll_to(0, view)
    opened.settle()
    titles = [opened.pane(view).detail.text() for view in View]
    assert titles == ["k = 0 / 24", "j = 0 / 63", "i = 0 / 79"]


def test_previews_number_slices_as_the_keys_do(tube, monkeypatch):
    written = []
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda *call, **_: written.append(call[2]))
    segment = interslice.fill(tube.volume, only_slices(tube.truth, [3, 21])).structures[1]
    snapshots.between_keys(tube.volume, segment)
    snapshots.three_views(tube.volume, [segment], [])
    assert {"k = 3: drawn", "k = 21: drawn", f"Axial, k = {segment.suggestion.slice}"} <= {*written}


def test_the_scale_bar_is_as_long_as_it_says(opened):
    view = opened.view()
    row = opened.screenshot(view)[view.height() - 9]
    stretches, _ = ndimage.label((row[:, 2] > 190) & (row[:, 2] > row[:, 0] + 15))
    assert np.bincount(stretches)[1:].max() / view.viewport.pixels_per_mm == pytest.approx(20, 0.03)
    lengths = [format_length(round_length(limit)) for limit in (130, 4.9, 0.3, 7e-5)]
    assert lengths == ["100.0 mm", "2.0 mm", "200 µm", "50 nm"]


def test_the_table_follows_edits_and_its_csv_is_the_commands(drawn, tmp_path, capsys):
    panel = drawn.window.workbench.statistics
    drawn.press(Key.Key_T)
    drawn.rename("=1+1")
    drawn.drag(circle(65, 15, 6))
    count = drawn.voxels().sum()
    row = panel.table.topLevelItem(0)
    assert (row.text(0), row.text(2)) == ("=1+1", f"{count:,}")
    QTest.mouseClick(panel.export_button, Button.LeftButton)
    drawn.type_path(tmp_path / "table.csv")
    drawn.settle()
    drawn.save(tmp_path / "work.interslice")
    assert status("stats", str(tmp_path / "work.interslice")) == 0
    text = (tmp_path / "table.csv").read_text("utf-8-sig")
    assert text == capsys.readouterr().out
    assert next(csv.DictReader(text.splitlines()))["name"] == "'=1+1"


def test_a_screenshot_holds_the_views(drawn, tmp_path):
    drawn.settle_3d()
    wanted = drawn.screenshot(drawn.window.workbench.panes)
    drawn.press(Key.Key_P, CTRL)
    drawn.type_path(tmp_path / "shot")
    drawn.settle()
    assert np.array_equal(Image.open(tmp_path / "shot.png").convert("RGB"), wanted)


def test_settings_layout_and_recent_files_are_remembered(opened, start_window):
    for key in Key.Key_H, Key.Key_O, Key.Key_T, Key.Key_7, Key.Key_BracketLeft:
        opened.press(key)
    opened.click([(30, 12)], View.CORONAL, modifier=CTRL)
    opened.press(Key.Key_3, CTRL)
    opened.window.resize(1111, 777)
    opened.settle()
    display = opened.session.view.display
    assert opened.window.close()
    again = start_window(size=None)
    QTest.mouseClick(again.window.welcome_page.recent_buttons[0], Button.LeftButton)
    again.settle()
    workbench = again.window.workbench
    assert again.session.view.display == display != replace(display, heat=True)
    assert (workbench.panes.arrangement, workbench.panes.main) == (
        Layout.ONE_PLUS_THREE,
        again.pane(View.CORONAL),
    )
    assert (workbench.tools.get(BrushTool).size.millimetres, again.window.width()) == (4.8, 1111)
    again.window.action_set.recent.aboutToShow.emit()
    again.window.action_set.recent.actions()[-1].trigger()
    again.settle()
    assert not start_window().window.welcome_page.recent_buttons


@pytest.mark.parametrize(
    "text", ["", "[1]", '{"look": 3, "large": 9, "recent": [1], "geometry": "é"}']
)
def test_settings_that_are_damaged_give_way_to_the_defaults(
    start_window, own_home, tube, tmp_path, text
):
    (own_home / "config/interslice").mkdir(parents=True)
    (own_home / "config/interslice/window.json").write_text(text)
    interslice.save(tube.volume, tmp_path / "scan.nii")
    user = start_window()
    user.open(tmp_path / "scan.nii")
    assert len(shown_panes(user)) == 4


def test_about_says_what_it_is_not(user):
    user.window.action_set["about"].trigger()
    assert "research software, not a medical device" in user.answer("OK")


def test_every_tool_and_panel_fits_a_small_laptop(drawn):
    for key in Key.Key_T, Key.Key_7:
        drawn.press(key)
    QTest.mouseClick(drawn.fill_panel.advanced, Button.LeftButton)
    drawn.window.resize(1280, 660)
    drawn.settle()
    commands = drawn.window.action_set
    assert drawn.window.height() == 660
    for bar in commands.toolbar, commands.tool_strip:
        assert all(bar.widgetForAction(action).isVisible() for action in bar.actions())


def test_a_narrow_window_cuts_off_no_slice_number_slider_or_row(user, tmp_path):
    labels = np.zeros((120, 120, 120), np.uint8)
    labels[1:7, 5, 5] = range(1, 7)
    interslice.save(interslice.Volume(labels), tmp_path / "a.nii")
    user.open(tmp_path / "a.nii")
    user.use_file("import", tmp_path / "a.nii")
    user.rename("a name that is too long for its column")
    user.press(Key.Key_3, CTRL)
    user.press(Key.Key_T)
    user.window.resize(1024, 660)
    user.settle()
    user.settle()
    for pane in map(user.pane, View):
        assert pane.detail.text().replace(" ", "").split("/")[0] == "{}={}".format(*pane.view.plane)
        assert pane.fontMetrics().horizontalAdvance(pane.detail.text()) <= pane.detail.width()
        assert pane.view.geometry().bottom() < pane.slider.y()
    table = user.window.workbench.statistics.table
    assert table.horizontalScrollBar().isVisible()
    assert table.visualItemRect(table.topLevelItem(5)).bottom() < table.viewport().height()
