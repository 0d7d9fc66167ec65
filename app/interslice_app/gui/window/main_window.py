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
from interslice_app.gui.window.welcome import Welcome
from interslice_app.jobs import Worker
from interslice_app.session.preferences import (
    DeviceWish,
    Favourite,
    favourite_device,
    preferences,
    recent_files,
    remember,
)

if TYPE_CHECKING:
    from interslice.model.document import Document
    from interslice_app.gui.window.handlers import BenchCommands
    from interslice_app.gui.window.open_scan import Opener
    from interslice_app.gui.window.workbench import Workbench
    from interslice_app.session.scan import Scan
    from interslice_app.views.slice.renderer import SliceScene

_START_SIZE = QSize(1600, 1000)
_NEEDING_A_SCAN = "import", "import_curves", "close"


class MainWindow(QMainWindow):
    def __init__(
        self, device: str | None = None, start: Callable[[Opener], object] = lambda _: None
    ) -> None:
        """`start` is called as soon as files can be opened."""
        super().__init__()
        self._device: DeviceWish = device or favourite_device()
        self._pulse = UpdateTimer(self, self._tick)
        self._files = Worker("files", self.show_error, self._pulse.wake)
        self._starter = Worker("start", self.show_error, self._pulse.wake)
        self._open: BenchCommands | None = None
        self._scene: SliceScene | None = None
        self._may_close = False
        self._enabled: dict[str, bool] = {}
        self._handlers = self._own_handlers()
        self.commands = Actions(self, self._run)
        self.status = StatusBar(self._stop, lambda: self.bench.session.resume(), self._pick_device)
        self.welcome = Welcome(self.commands, lambda path: self.opener.open([path]))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        column = QVBoxLayout(centre := QWidget())
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._pages, 1)
        column.addWidget(self.status)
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
        from interslice_app.views.slice.renderer import SliceScene

        self._scene = scene = SliceScene()
        show = partial(self._show_scan, scene)
        return Opener(
            self, self._files, lambda: self.bench if self._open else None, self._guard, show
        )

    @property
    def bench(self) -> Workbench:
        assert self._open
        return self._open.bench

    @property
    def is_idle(self) -> bool:
        """Whether nothing is being read, computed or written."""
        is_done = self._files.is_idle and self._starter.is_idle
        return is_done and (not self._open or self.bench.is_idle)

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
            self.bench.panes.let_go()  # The dialog will swallow the button's release.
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
        remember(geometry=self.saveGeometry().toBase64().data().decode())
        self.hide()
        self._pulse.stop()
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
        saved = QByteArray.fromBase64(preferences().get("geometry", "").encode("ascii", "replace"))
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
        last = next((each.parent for each in recent_files()), Path())
        folder = self.bench.session.folder if self._open else last
        choose_file.choose_source(self, title, folder, pattern, lambda path: act([path]))

    def _pick_device(self) -> None:
        load_libraries()
        from interslice_app.gui.dialogs.choose_device import DevicePicker

        def use(favourite: Favourite | None) -> None:
            self._device = favourite
            if self._open:
                self.bench.session.background.change_device(favourite)

        in_use = None
        if self._open:
            in_use = self.bench.session.background.device_name
            self.bench.session.background.lost_devices.clear()  # The list says which have failed.
        DevicePicker(self, self._starter, self._device, in_use, use).open()

    def _show_scan(
        self,
        scene: SliceScene,
        scan: Scan,
        document: Document | None,
        then: Callable[[Workbench], object],
    ) -> None:
        from interslice_app.gui.window.handlers import BenchCommands
        from interslice_app.gui.window.workbench import Workbench
        from interslice_app.session.session import Session

        self._close_scan()
        session = Session(scan, self._device, self.show_error, document, self._pulse.wake)
        bench = Workbench(self, session, scene, self.commands, self._files, self.show_error)
        self._open = BenchCommands(bench)
        self._pages.setCurrentIndex(self._pages.addWidget(bench))
        bench.panes.active.view.setFocus()
        then(bench)

    def _close_scan(self) -> None:
        if self._open:
            self.bench.shut_down()
            self._pages.removeWidget(self.bench)
            self.bench.deleteLater()
            self._open = None
            self.welcome.refresh()

    def _would_lose_work(self) -> bool:
        if not self._open:
            return False
        bench, session = self.bench, self.bench.session
        if not session.sketch:  # That counts as it is, and can be drawn on after Cancel.
            bench.tools.finish()
        return bool(session.has_unsaved_work or bench.is_writing or session.reshaper.action)

    def _guard(self, then: Callable[[], None]) -> None:
        """Go on once nothing would be lost, or the user has agreed to lose it."""

        def save() -> None:
            self.bench.finish_to_save()
            self.bench.saver.save(again)

        again = partial(self._guard, then)
        if not self._would_lose_work():
            then()
        elif self.bench.saver.is_busy:
            self.bench.saver.then = again
        elif self.bench.exporter.is_busy:
            text = "An export is under way. Wait for it, or discard it with any unsaved work."
            messages.ask(self, "Unfinished export", text, {"Wait": lambda: None, "Discard": then})
        else:
            text = "Your latest work is not saved in a project."
            messages.ask(self, "Unsaved work", text, {"Save": save, "Discard": then})

    def _cancel(self) -> None:
        if not (self._open and self.bench.tools.current.cancel()):
            self._stop()

    def _stop(self) -> None:
        if self._is_reading:
            self.opener.cancel()
        elif self._open and self.bench.keyer.is_running:
            self.bench.keyer.cancel()
        elif self._open and self.bench.session.progress:
            self.bench.session.stop()

    def _tick(self) -> None:
        self._starter.drain()
        self._files.drain()
        if self._open:
            self.bench.tick()
        self._show_status()
        self._show_title()
        self._enable_commands()

    def _show_status(self) -> None:
        news = self.bench.session.background.device_news if self._open else ""
        if self.status.show_device_news(news):
            self.bench.session.set_status(news)
        if self._is_reading:
            self.status.display("Reading. Esc cancels.", Progress("Opening"), can_stop=True)
        elif not self._open:
            hint = "Open a scan or a project, drop one here, or try a sample."
            self.status.display(hint, None if self._scene else Progress("Starting"))
        elif self.bench.keyer.is_running:
            self.status.display("Making curves. Esc cancels.", Progress("Tracing"), can_stop=True)
        elif self.bench.exporter.is_writing:
            self.status.display("Writing the file. You can go on working.", Progress("Exporting"))
        elif self.bench.saver.is_busy:
            self.status.display(
                "Saving. Esc stops any fill, and saves at once.", Progress("Saving")
            )
        else:
            session = self.bench.session
            hint, progress = session.notice or self.bench.tools.current.hint, session.progress
            self.status.display(hint, progress, progress is not None, session.is_stopped)

    def _show_title(self) -> None:
        title = "Interslice"
        if self._open:
            session = self.bench.session
            path, mark = session.saved.path or session.scan.path, " •" * session.has_unsaved_work
            warning = " (autosave is failing)" * self.bench.autosaver.is_failing
            title = f"{path.name if path else 'Sample'}{mark}{warning} — {title}"
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # Qt reads one as a placeholder.

    def _enable_commands(self) -> None:
        enabled = dict.fromkeys(self.commands, bool(self._open))
        enabled |= {name: True for name in self._handlers if name not in _NEEDING_A_SCAN}
        if self._open:
            enabled |= self._open.available()
            self._open.describe(self.commands)
        self.commands.tool_strip.setVisible(bool(self._open))
        if enabled != self._enabled:
            self._enabled = enabled
            for name, action in self.commands.items():
                action.setEnabled(enabled[name])


def _dropped(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]
