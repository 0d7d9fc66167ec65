"""Going on after a device's fault, and picking a device."""

import threading

import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal
from PyQt6.QtTest import QTest

from driver import Button, Driver, Key, wait_until
from interslice_app import log
from interslice_app.gui.dialogs.choose_device import DevicePicker
from interslice_app.gui.window.action_table import make_menus
from interslice_app.gui.window.main_window import MainWindow
from interslice_app.session.preferences import load_favourite_device, save_preferences
from interslice_kernels import devices
from pretend_devices import Laptop


@pytest.fixture(autouse=True)
def broken(monkeypatch, runtime, tmp_path):
    """There are a Card and a Chip, which share the real device. Those named in this set fail."""

    def enqueue(self, *arguments):
        if self.name in names:
            cl.Buffer(self._context, cl.mem_flags.READ_WRITE, 0)  # A real error of the driver.
        return real_enqueue(self, *arguments)

    def listed():
        assert threading.current_thread() is not threading.main_thread()
        return real_list()

    names, real_enqueue, real_list = set(), type(runtime)._enqueue, devices.list_devices
    laptop = Laptop(monkeypatch, tmp_path, runtime)
    laptop.described = [laptop.described[0] | {"name": name} for name in ("Card", "Chip")]
    monkeypatch.setattr(type(runtime), "_enqueue", enqueue)
    monkeypatch.setattr(devices, "list_devices", listed)
    return names


def pick(user, row):
    """Choose a row of the device picker, and return the texts of all its rows."""
    picker = user.dialog(DevicePicker)
    wait_until(picker.devices.count)
    texts = [picker.devices.item(n).text() for n in range(picker.devices.count())]
    place = picker.devices.visualItemRect(picker.devices.item(row)).center()
    QTest.mouseClick(picker.devices.viewport(), Button.LeftButton, pos=place)
    user.accept(DevicePicker)
    user.settle()
    return texts


def device_in_use(user):
    user.settle()
    return user.session.scheduler.device_name


def test_a_fill_goes_on_with_the_next_device_and_says_so_without_a_dialog(drawn, tube, broken):
    def draw():
        drawn.scroll_to(12)
        drawn.drag(tube.outline(12))
        return drawn.voxels()

    wanted = draw()
    drawn.window.action_set["undo"].trigger()
    drawn.settle()
    broken.add("Card")
    assert_array_equal(draw(), wanted)
    assert drawn.status == "Card stopped working, so Chip took over."
    assert "INVALID_BUFFER_SIZE" in log.get_log_path().read_text()
    drawn.scroll_to(13)
    drawn.settle()
    assert drawn.window.status_bar.device_button.isVisible()

    broken.clear()
    QTest.mouseClick(drawn.window.status_bar.device_button, Button.LeftButton)
    _, card, chip = pick(drawn, 1)
    assert ("stopped working" in card, "in use" in chip) == (True, True)
    assert device_in_use(drawn) == "Card"
    assert not drawn.window.status_bar.device_button.isVisible()


def test_the_loss_of_the_last_device_is_shown_and_logged_and_resume_opens_it_afresh(
    drawn, tube, broken
):
    old = drawn.session.scheduler.runtime
    broken.update(["Card", "Chip"])
    drawn.scroll_to(12)
    drawn.drag(tube.outline(12))
    said = drawn.answer("OK")
    assert "OpenCL device stopped working" in said
    assert "still open" in said
    assert "INVALID_BUFFER_SIZE" in log.get_log_path().read_text()
    broken.clear()
    drawn.settle()
    QTest.mouseClick(drawn.window.status_bar.resume_button, Button.LeftButton)
    drawn.settle()
    assert len(drawn.session.editor.structure.filled) == 16
    assert drawn.session.scheduler.runtime is not old


def test_a_cost_field_that_meets_the_fault_is_streamed_again(opened, tube, broken):
    broken.add("Card")
    opened.drag(tube.outline(12))
    assert device_in_use(opened) == "Chip"
    assert {plane.slice for plane in opened.session.scheduler.predictions} >= {11, 13}


def test_a_search_leaves_a_picked_device_that_fails_and_stops_with_the_last(opened, broken):
    opened.window.action_set["device"].trigger()
    pick(opened, 2)
    assert device_in_use(opened) == "Chip"
    broken.add("Chip")
    opened.press(Key.Key_A)
    assert device_in_use(opened) == "Card"
    assert opened.session.mode.preview.found.trees is not None
    broken.add("Card")
    opened.session.mode.set_options(dark=True)
    assert "stopped working (Card" in opened.answer("OK")
    assert opened.session.mode.is_stopped


@pytest.mark.parametrize(
    ("remembered", "given", "used"),
    [("Chip", None, "Chip"), ("Chip", "card", "Card"), ("Gone", None, "Card")],
)
def test_a_remembered_device_gives_way_to_the_option_and_when_it_is_gone(
    qtbot, themed, scan, remembered, given, used
):
    save_preferences(device={"name": remembered, "request": "1"})
    qtbot.addWidget(window := MainWindow(make_menus(), given))
    user = Driver(window)
    user.open(scan)
    assert device_in_use(user) == used


def test_a_choice_on_the_welcome_page_is_remembered(user):
    for row, remembered in (2, ("Chip", "1")), (0, None):
        user.window.action_set["device"].trigger()
        pick(user, row)
        assert load_favourite_device() == remembered
