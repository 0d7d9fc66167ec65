"""Works the real window with mouse and keyboard events, as a user would."""

import time

import numpy as np
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from interslice_app.orientation import View
from interslice_app.widgets.export_dialog import ExportDialog

Button, Key, Modifier = Qt.MouseButton, Qt.Key, Qt.KeyboardModifier
PLAIN = Modifier.NoModifier


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        QTest.qWait(10)
    return found


class Driver:
    def __init__(self, window):
        self.window = window
        window.resize(1280, 860)
        window.show()
        self.focus()

    @property
    def session(self):
        return self.window.bench.session

    @property
    def panel(self):
        return self.window.bench.sidebar.drawing.fill

    @property
    def hint(self):
        return self.window.status.hint.text()

    def pane(self, view=View.AXIAL):
        return self.window.bench.panes.slices[view]

    def view(self, view=View.AXIAL):
        return self.pane(view).view

    def focus(self):
        """Do what a window manager would, since Xvfb has none."""

        def is_in_front():  # A dialog can open meanwhile.
            front = QApplication.activeModalWidget() or self.window
            if not front.isActiveWindow():
                front.activateWindow()
            return front.isActiveWindow()

        wait_until(is_in_front)

    def settle(self):
        """Wait for all work to end and be shown."""
        wait_until(lambda: self.window.is_idle)
        QTest.qWait(40)

    def settle_3d(self):
        """Wait for the 3D view too, which asks for its next frame only when the last has come."""
        self.settle()
        worker = self.window.bench.panes.volume.worker
        while not worker.is_idle:
            wait_until(lambda: worker.is_idle)
            QTest.qWait(40)

    def press(self, key, modifier=PLAIN):
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def open(self, path):
        self.press(Key.Key_O, Modifier.ControlModifier)
        self.type_path(path)
        self.settle()

    def export(self, path, format=None, keys_only=False):
        dialog = self.start_export(format)
        if keys_only:
            QTest.mouseClick(dialog.keys_only, Button.LeftButton, pos=QPoint(6, 8))
        self.finish_export(path)
        self.settle()

    def export_mesh(self, path, format="STL mesh"):
        self.press(Key.Key_M, Modifier.ControlModifier)
        self.pick(self.dialog(ExportDialog).format, format)
        self.finish_export(path)
        self.settle()

    def start_export(self, format=None):
        self.press(Key.Key_E, Modifier.ControlModifier)
        dialog = self.dialog(ExportDialog)
        if format:
            self.pick(dialog.format, format)
        return dialog

    def finish_export(self, path, replace=False):
        self.accept(ExportDialog)
        self.type_path(path, replace)

    def accept(self, kind):
        QTest.mouseClick(self.dialog(kind).accept_button, Button.LeftButton)
        self.focus()

    def drop(self, *paths):
        """Let go of files over a slice view, or over the welcome page."""
        data, at = QMimeData(), self.window.rect().center()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        entering = QDragEnterEvent(at, actions, data, Button.LeftButton, Modifier.ShiftModifier)
        dropping = QDropEvent(QPointF(at), actions, data, Button.LeftButton, Modifier.ShiftModifier)
        for event in entering, dropping:
            QApplication.sendEvent(self.window.windowHandle(), event)
            assert event.isAccepted()
            assert event.dropAction() is Qt.DropAction.CopyAction
        self.settle()

    def use_file(self, command, path):
        """Choose a command of the File menu, and give it a path."""
        self.window.commands[command].trigger()
        self.type_path(path)
        self.settle()

    def pick(self, box, text):
        QTest.mouseClick(box, Button.LeftButton)
        choices = box.view()
        wait_until(choices.isVisible)
        choices.setCurrentIndex(box.model().index(box.findText(text), 0))
        QTest.keyClick(choices, Key.Key_Return)
        self.focus()
        self.settle()

    def type_number(self, box, text):
        assert box.isVisible()
        QTest.mouseClick(box, Button.LeftButton)
        box.selectAll()
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Key.Key_Return)
        self.settle()

    def type_path(self, path, replace=False):
        name = self.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        if replace:  # The dialog blocks while it asks.
            QTimer.singleShot(0, lambda: self.answer("Yes"))
        QTest.keyClick(name, Key.Key_Return)
        self.focus()

    def answer(self, choice):
        """Click a button of the open message box, and return what the box said."""
        box = self.dialog(QMessageBox)
        text = box.text()
        (button,) = (each for each in box.buttons() if each.text().replace("&", "") == choice)
        QTest.mouseClick(button, Button.LeftButton)
        if self.window.isVisible():
            self.focus()
        return text

    def on_screen(self, points, view=View.AXIAL):
        screen = self.view(view).viewport.to_screen(np.reshape(points, (-1, 2)))
        return [QPoint(round(x), round(y)) for x, y in screen]

    def drag(self, points, view=View.AXIAL, button=Button.LeftButton, modifier=PLAIN, hold=False):
        """Drag through points of the slice."""
        widget, path = self.view(view), self.on_screen(points, view)
        QTest.mousePress(widget, button, modifier, path[0])
        for point in path[1:]:
            QTest.mouseMove(widget, point)
        if not hold:
            QTest.mouseRelease(widget, button, modifier, path[-1])

    def click(self, points, view=View.AXIAL, modifier=PLAIN):
        for point in self.on_screen(points, view):
            QTest.mouseClick(self.view(view), Button.LeftButton, modifier, point)

    def hover(self, point, view=View.AXIAL):
        at = self.view(view).mapTo(self.window, self.on_screen(point, view)[0])
        QTest.mouseMove(self.window.windowHandle(), at)

    def wheel(self, turn, view=View.AXIAL):
        widget = self.view(view)
        at, phase = QPointF(widget.rect().center()), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, at, QPoint(), QPoint(0, turn), Button.NoButton, PLAIN, phase, False)
        QApplication.sendEvent(widget, event)

    def scroll_to(self, index, view=View.AXIAL):
        notches = index - self.view(view).plane.slice
        for _ in range(abs(notches)):
            self.wheel(120 if notches > 0 else -120, view)
        assert self.view(view).plane.slice == index

    def screenshot(self, widget=None):
        """The widget's pixels as an array of red, green and blue."""
        image = (widget or self.window).grab().toImage()
        image = image.convertToFormat(image.Format.Format_RGBA8888)
        pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
        return pixels.reshape(image.height(), image.width(), 4)[..., :3].astype(int)

    def dialog(self, kind):
        return wait_until(
            lambda: next(
                (each for each in self.window.findChildren(kind) if each.isVisible()), None
            )
        )
