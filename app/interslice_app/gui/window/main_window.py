"""The window: shows a scan or the welcome page, routes commands, and guards unsaved work.

What is slow to import is imported where it is used, by when `load_libraries` has loaded it.
"""

from __future__ import annotations

import traceback
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PyQt6.QtCore import QByteArray, QEvent, QSize, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from interslice.progress import Progress
from interslice_app.gui.actions.menus import Actions
from interslice_app.gui.dialogs import choose_file, messages
from interslice_app.gui.dialogs.help import ShortcutSheet, show_about
from interslice_app.gui.window.libraries import load_libraries
from interslice_app.gui.window.status_bar import StatusBar
from interslice_app.gui.window.update_timer import UpdateTimer
from interslice_app.gui.window.welcome import WelcomePage
from interslice_app.jobs import Worker
from interslice_app.session.preferences import (
    DevicePreference,
    FavouriteDevice,
    load_favourite_device,
    load_preferences,
    load_recent_files,
    save_preferences,
)

if TYPE_CHECKING:
    from interslice.model.document import Document
    from interslice_app.gui.window.handlers import BenchCommands
    from interslice_app.gui.window.open_scan import Opener
    from interslice_app.gui.window.workbench import Workbench
    from interslice_app.session.scan import Scan
    from interslice_app.views.slice.renderer import SliceRenderer

_START_SIZE = QSize(1600, 1000)
_NEEDING_A_SCAN = "import", "import_curves", "close"


class MainWindow(QMainWindow):
    def __init__(
        self, device: str | None = None, start: Callable[[Opener], object] = lambda _: None
    ) -> None:
        """`start` is called as soon as files can be opened."""
        super().__init__()
        self._device: DevicePreference = device or load_favourite_device()
        self._timer = UpdateTimer(self, self._tick)
        self._files = Worker("files", self.show_error, self._timer.wake)
        self._starter = Worker("start", self.show_error, self._timer.wake)
        self._open: BenchCommands | None = None
        self._scene: SliceRenderer | None = None
        self._may_close = False
        self._enabled: dict[str, bool] = {}
        self._handlers = self._own_handlers()
        self.action_set = Actions(self, self._run)
        self.status_bar = StatusBar(
            self._stop, lambda: self.workbench.session.resume(), self._pick_device
        )
        self.welcome_page = WelcomePage(self.action_set, lambda path: self.opener.open([path]))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome_page)
        column = QVBoxLayout(centre := QWidget())
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._pages, 1)
        column.addWidget(self.status_bar)
        self.setCentralWidget(centre)
        self.setAcceptDrops(True)
        self._restore_geometry()
        self._starter.call(load_libraries, load_libraries, lambda _: self._get_ready(start))
        self._tick()

    @cached_property
    def opener(self) -> Opener:
        """It waits for the libraries, if the user is quicker than they are."""
        load_libraries()
        from interslice_app.gui.window.open_scan import Opener
        from interslice_app.views.slice.renderer import SliceRenderer

        self._scene = scene = SliceRenderer()
        show = partial(self._show_scan, scene)
        return Opener(
            self, self._files, lambda: self.workbench if self._open else None, self._guard, show
        )

    @property
    def workbench(self) -> Workbench:
        assert self._open
        return self._open.workbench

    @property
    def is_idle(self) -> bool:
        """Whether nothing is being read, computed or written."""
        is_done = self._files.is_idle and self._starter.is_idle
        return is_done and (not self._open or self.workbench.is_idle)

    def show_error(self, error: BaseException) -> None:
        messages.show_error(self, error)

    def keep_running(self, kind: type, error: BaseException, trace: TracebackType | None) -> None:
        """Without this as its exception hook, PyQt ends the process, and the work with it."""
        traceback.print_exception(error)
        self.show_error(error)

    def event(self, event: QEvent | None) -> bool:
        # A key can follow a click before the next tick has enabled its command.
        if event and event.type() is QEvent.Type.ShortcutOverride:
            self._enable_commands()
        elif event and event.type() is QEvent.Type.WindowBlocked and self._open:
            self.workbench.panes.end_drag()  # The dialog will swallow the button's release.
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped(event):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, its sender deletes it.
            event.accept()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (paths := _dropped(event)):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.opener.open(paths, may_be_labels=True)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event
        if not self._may_close and self._would_lose_work():
            event.ignore()
            self._guard(self.discard_and_close)
            return
        save_preferences(geometry=self.saveGeometry().toBase64().data().decode())
        self.hide()
        self._timer.stop()
        self._close_scan()
        self._files.close()
        self._starter.close()
        if self._scene:
            self._scene.close()

    def discard_and_close(self) -> None:
        self._may_close = True
        self.close()

    @property
    def _is_reading(self) -> bool:
        return self._scene is not None and self.opener.is_reading

    def _get_ready(self, start: Callable[[Opener], object]) -> None:
        from interslice_app.session.device import open_early

        self.opener.projects.offer_recovery()
        start(self.opener)
        if not (self.opener.is_reading or self._open):
            self._starter.call(open_early, partial(open_early, self._device), lambda _: None)

    def _restore_geometry(self) -> None:
        saved = QByteArray.fromBase64(
            load_preferences().get("geometry", "").encode("ascii", "replace")
        )
        if not self.restoreGeometry(saved) and (screen := self.screen()):
            self.resize(_START_SIZE.boundedTo(screen.availableSize() * 0.94))

    def _own_handlers(self) -> dict[str, Callable[[], object]]:
        def read(paths: list[Path]) -> None:
            self.opener.open(paths)

        def add(paths: list[Path]) -> None:
            self.opener.add_structures(paths)

        anything = choose_file.ANY_FILE
        return {
            "open": partial(self._choose, "Open a scan or a project", anything, read),
            "open_folder": partial(self._choose, "Open a folder of slices", "", read),
            "sample": lambda: self.opener.open_sample(),
            "vessel_sample": lambda: self.opener.open_vessel_sample(),
            "recover": lambda: self.opener.projects.offer_recovery(says_if_none=True),
            "import_curves": partial(self._choose, "Import curves", "Curves (*.json)", add),
            "import": partial(self._choose, "Import a segmentation", anything, add),
            "close": partial(self._guard, self._close_scan),
            "quit": self.close,
            "cancel": self._cancel,
            "device": self._pick_device,
            "shortcuts": lambda: ShortcutSheet(self).open(),
            "about": partial(show_about, self),
        }

    def _run(self, name: str) -> None:
        if name in self._handlers:
            self._handlers[name]()
        elif self._open:
            self._open.handlers[name]()

    def _choose(self, title: str, pattern: str, act: Callable[[list[Path]], None]) -> None:
        last = next((each.parent for each in load_recent_files()), Path())
        folder = self.workbench.session.folder if self._open else last
        choose_file.choose_source(self, title, folder, pattern, lambda path: act([path]))

    def _pick_device(self) -> None:
        load_libraries()
        from interslice_app.gui.dialogs.choose_device import DevicePicker

        def use(favourite: FavouriteDevice | None) -> None:
            self._device = favourite
            if self._open:
                self.workbench.session.scheduler.change_device(favourite)

        in_use = None
        if self._open:
            in_use = self.workbench.session.scheduler.device_name
            # The picker's list says which devices have failed.
            self.workbench.session.scheduler.lost_devices.clear()
        DevicePicker(self, self._starter, self._device, in_use, use).open()

    def _show_scan(
        self,
        scene: SliceRenderer,
        scan: Scan,
        document: Document | None,
        then: Callable[[Workbench], object],
    ) -> None:
        from interslice_app.gui.window.handlers import BenchCommands
        from interslice_app.gui.window.workbench import Workbench
        from interslice_app.session.session import Session

        self._close_scan()
        session = Session(scan, self._device, self.show_error, document, self._timer.wake)
        workbench = Workbench(self, session, scene, self.action_set, self._files, self.show_error)
        self._open = BenchCommands(workbench)
        self._pages.setCurrentIndex(self._pages.addWidget(workbench))
        workbench.panes.active.view.setFocus()
        then(workbench)

    def _close_scan(self) -> None:
        if self._open:
            self.workbench.shut_down()
            self._pages.removeWidget(self.workbench)
            self.workbench.deleteLater()
            self._open = None
            self.welcome_page.refresh()

    def _would_lose_work(self) -> bool:
        if not self._open:
            return False
        workbench, session = self.workbench, self.workbench.session
        if not session.editor.sketch:  # That counts as it is, and can be drawn on after Cancel.
            workbench.tools.finish()
        return bool(session.has_unsaved_work or workbench.is_writing or session.operations.action)

    def _guard(self, then: Callable[[], None]) -> None:
        """Go on once nothing would be lost, or the user has agreed to lose it."""

        def save() -> None:
            self.workbench.finish_to_save()
            self.workbench.saver.save(again)

        again = partial(self._guard, then)
        if not self._would_lose_work():
            then()
        elif self.workbench.saver.is_busy:
            self.workbench.saver.then = again
        elif self.workbench.exporter.is_busy:
            text = "An export is under way. Wait for it, or discard it with any unsaved work."
            messages.ask(self, "Unfinished export", text, {"Wait": lambda: None, "Discard": then})
        else:
            text = "Your latest work is not saved in a project."
            messages.ask(self, "Unsaved work", text, {"Save": save, "Discard": then})

    def _cancel(self) -> None:
        if not (self._open and self.workbench.tools.current.cancel()):
            self._stop()

    def _stop(self) -> None:
        if self._is_reading:
            self.opener.cancel()
        elif self._open and self.workbench.converter.is_running:
            self.workbench.converter.cancel()
        elif self._open and self.workbench.session.progress:
            self.workbench.session.stop()

    def _tick(self) -> None:
        self._starter.drain()
        self._files.drain()
        if self._open:
            self.workbench.tick()
        self._show_status()
        self._show_title()
        self._enable_commands()

    def _show_status(self) -> None:
        news = self.workbench.session.scheduler.fallback_note if self._open else ""
        if self.status_bar.show_fallback_note(news):
            self.workbench.session.status.show(news)
        if self._is_reading:
            self.status_bar.display("Reading. Esc cancels.", Progress("Opening"), can_stop=True)
        elif not self._open:
            hint = "Open a scan or a project, drop one here, or try a sample."
            self.status_bar.display(hint, None if self._scene else Progress("Starting"))
        elif self.workbench.converter.is_running:
            self.status_bar.display(
                "Making curves. Esc cancels.", Progress("Tracing"), can_stop=True
            )
        elif self.workbench.exporter.is_writing:
            self.status_bar.display(
                "Writing the file. You can go on working.", Progress("Exporting")
            )
        elif self.workbench.saver.is_busy:
            self.status_bar.display(
                "Saving. Esc stops any fill, and saves at once.", Progress("Saving")
            )
        else:
            session = self.workbench.session
            hint, progress = (
                session.status.text or self.workbench.tools.current.hint,
                session.progress,
            )
            self.status_bar.display(hint, progress, progress is not None, session.mode.is_stopped)

    def _show_title(self) -> None:
        title = "Interslice"
        if self._open:
            session = self.workbench.session
            path, mark = (
                session.editor.saved.path or session.scan.path,
                " •" * session.has_unsaved_work,
            )
            warning = " (autosave is failing)" * self.workbench.autosaver.is_failing
            title = f"{path.name if path else 'Sample'}{mark}{warning} — {title}"
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # Qt reads one as a placeholder.

    def _enable_commands(self) -> None:
        enabled = dict.fromkeys(self.action_set, bool(self._open))
        enabled |= {name: True for name in self._handlers if name not in _NEEDING_A_SCAN}
        if self._open:
            enabled |= self._open.available()
            self._open.describe(self.action_set)
        self.action_set.tool_strip.setVisible(bool(self._open))
        if enabled != self._enabled:
            self._enabled = enabled
            for name, action in self.action_set.items():
                action.setEnabled(enabled[name])


def _dropped(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]
