"""The window: opens scans, routes commands, and guards unexported work."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QEvent, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QFileDialog, QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from interslice.curves import Kind
from interslice.structures import Structure
from interslice_app.jobs import Worker
from interslice_app.session.background import Progress
from interslice_app.session.scan import Scan
from interslice_app.session.state import Session
from interslice_app.views.slice_scene import SliceScene
from interslice_app.widgets import dialogs
from interslice_app.widgets.actions import Actions
from interslice_app.widgets.exporting import Exporter
from interslice_app.widgets.keying import Keyer
from interslice_app.widgets.opening import Opener
from interslice_app.widgets.status_line import StatusLine
from interslice_app.widgets.welcome import Welcome
from interslice_app.widgets.workbench import Workbench

_TICK_MS = 15
_ANY_FILE = "All files (*)"
_WITHOUT_SCAN = ("open", "open_folder", "sample", "quit", "cancel")


class MainWindow(QMainWindow):
    def __init__(self, device: str | None = None) -> None:
        super().__init__()
        self._device = device
        self._files = Worker("files", self.show_error)
        self._open: tuple[Workbench, Exporter] | None = None
        self.opener = Opener(self, self._files, lambda: self._open and self.bench, self._offer_scan)
        self._keyer = Keyer(self, self._files)
        self._may_close = False
        self._scene = SliceScene()
        self.commands = Actions(self)
        self.commands.connect(self._handlers())
        self.status = StatusLine(self._stop, lambda: self.bench.session.resume())
        self._pages = QStackedWidget()
        self._pages.addWidget(Welcome([self.commands[name] for name in _WITHOUT_SCAN[:3]]))
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._pages, 1)
        column.addWidget(self.status)
        self.setCentralWidget(centre)
        self.setWindowTitle("Interslice")
        self.setAcceptDrops(True)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._timer.start(_TICK_MS)
        self._tick()

    @property
    def bench(self) -> Workbench:
        assert self._open
        return self._open[0]

    @property
    def _exporter(self) -> Exporter:
        assert self._open
        return self._open[1]

    @property
    def is_idle(self) -> bool:
        """Whether nothing is being read, computed or written."""
        if not self._open:
            return self._files.is_idle
        session = self.bench.session
        if session.vessels and session.vessels.is_running:
            return False
        workers = self._files, session.background.worker
        return all(worker.is_idle for worker in workers) and not self._exporter.is_busy

    def show_error(self, error: BaseException) -> None:
        dialogs.show_error(self, error)

    def event(self, event: QEvent | None) -> bool:
        # A key can follow a click before the next tick has enabled its command.
        if event and event.type() is QEvent.Type.ShortcutOverride:
            self._enable_commands()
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
        if self._may_close or not self._would_lose_work():
            self.hide()
            self._timer.stop()
            self._close_scan()
            self._files.close()
            self._scene.close()
            return
        event.ignore()
        self._ask_to_discard(self.discard_and_close)

    def discard_and_close(self) -> None:
        self._may_close = True
        self.close()

    def _handlers(self) -> dict[str, Callable[[], object]]:
        add = self.opener.add_structures
        return {
            "open": lambda: self._choose("Open a scan", _ANY_FILE, self.opener.open),
            "open_folder": lambda: self._choose("Open a folder of slices", "", self.opener.open),
            "sample": self.opener.open_sample,
            "open_curves": lambda: self._choose("Open curves", "Curves (*.json)", add),
            "import": lambda: self._choose("Import a segmentation", _ANY_FILE, add),
            "save_curves": lambda: self._export(Exporter.curves),
            "export": lambda: self._export(Exporter.anything),
            "export_mesh": lambda: self._export(Exporter.mesh),
            "quit": self.close,
            "undo": lambda: self.bench.undo(),
            "redo": lambda: self.bench.redo(),
            "confirm": lambda: self.bench.confirm(),
            "delete": lambda: self.bench.tools.curve.delete(),
            "cancel": self._cancel,
            "new_structure": lambda: self.bench.add_structure(),
            "end": lambda: self.bench.toggle_end(),
            "editable": lambda: self._keyer.start(self.bench),
            "region": lambda: self.bench.tools.draw(Kind.REGION),
            "sheet": lambda: self.bench.tools.draw(Kind.SHEET),
            "track": lambda: self.bench.tools.draw(Kind.TRACK),
            "vessels": lambda: self.bench.find_vessels(),
            "crosshair": lambda: self.bench.tools.choose(self.bench.tools.crosshair),
            "window": lambda: self.bench.tools.choose(self.bench.tools.window),
            "next_slice": lambda: self.bench.session.scroll(self.bench.session.axis, 1),
            "previous_slice": lambda: self.bench.session.scroll(self.bench.session.axis, -1),
            "next_key": lambda: self.bench.session.go_to_key(1),
            "previous_key": lambda: self.bench.session.go_to_key(-1),
            "suggestion": lambda: self.bench.session.go_to_suggestion(),
            "enlarge": lambda: self.bench.panes.enlarge(self.bench.panes.active),
            "fit": lambda: self.bench.panes.fit(),
            "heat": lambda: self.bench.session.show_prediction(self.commands["heat"].isChecked()),
            "volume": self._switch_3d,
            "mip": self._switch_3d,
            "paths": self._switch_3d,
        }

    def _switch_3d(self) -> None:
        view = self.bench.panes.volume
        view.shows_volume = self.commands["volume"].isChecked()
        view.projects = self.commands["mip"].isChecked()
        view.shows_paths = self.commands["paths"].isChecked()

    def _choose(self, title: str, pattern: str, act: Callable[[list[Path]], None]) -> None:
        """An empty `pattern` asks for a folder."""
        last = self.bench.session.scan.path if self._open else None
        dialog = QFileDialog(self, title, str(last.parent) if last else "", pattern)
        modes = QFileDialog.FileMode
        dialog.setFileMode(modes.ExistingFile if pattern else modes.Directory)
        dialogs.choose_path(dialog, lambda path: act([path]))

    def _offer_scan(
        self, scan: Scan, structure: Structure | None, then: Callable[[], None]
    ) -> None:
        def show() -> None:
            self._show_scan(scan, structure)
            then()

        # Asking only now leaves the open work alone when the new file turns out to be bad.
        if self._would_lose_work():
            self._ask_to_discard(show)
        else:
            show()

    def _show_scan(self, scan: Scan, structure: Structure | None) -> None:
        self._close_scan()
        session = Session(scan, self._device, self.show_error, structure)
        bench = Workbench(session, self._scene, self.show_error)
        self._open = bench, Exporter(self, session, self._files)
        self._pages.setCurrentIndex(self._pages.addWidget(bench))
        self.commands.reset()
        self.setWindowTitle(f"{scan.path.name if scan.path else 'Sample'} — Interslice")
        bench.panes.active.view.setFocus()

    def _close_scan(self) -> None:
        if self._open:
            self._exporter.abandon()
            self._keyer.cancel()
            self.bench.shut_down()
            self._pages.removeWidget(self.bench)
            self.bench.deleteLater()
            self._open = None

    def _would_lose_work(self) -> bool:
        if not self._open:
            return False
        self.bench.tools.curve.finish()
        return self.bench.session.has_unexported_work or self._exporter.is_busy

    def _ask_to_discard(self, then: Callable[[], None]) -> None:
        text = "Your latest work is not saved, and not in an exported mask."
        choices = {
            "Save curves…": lambda: self._export(Exporter.curves),
            "Export…": lambda: self._export(Exporter.anything),
            "Discard": then,
        }
        dialogs.ask(self, "Unexported work", text, choices)

    def _export(self, start: Callable[[Exporter], None]) -> None:
        self.bench.finish()
        start(self._exporter)

    def _cancel(self) -> None:
        if not (self._open and self.bench.cancel_gesture()):
            self._stop()

    def _stop(self) -> None:
        if self.opener.is_reading:
            self.opener.cancel()
        elif self._keyer.is_running:
            self._keyer.cancel()
        elif self._open and self.bench.session.progress:
            self.bench.session.stop()

    def _tick(self) -> None:
        self._files.drain()
        if self._open:
            self.bench.tick()
            self._exporter.tick()
        self._show_status()
        self._enable_commands()

    def _show_status(self) -> None:
        if self.opener.is_reading:
            self.status.display("Reading. Esc cancels.", Progress("Opening"), can_stop=True)
        elif self._keyer.is_running:
            self.status.display("Making curves. Esc cancels.", Progress("Tracing"), can_stop=True)
        elif not self._open:
            self.status.display("Open a scan, drop one here, or try the sample.")
        elif self._exporter.is_writing:
            self.status.display("Writing the file. You can go on working.", Progress("Exporting"))
        else:
            session = self.bench.session
            hint, progress = session.notice or self.bench.tools.current.hint, session.progress
            self.status.display(hint, progress, progress is not None, session.is_stopped)

    def _enable_commands(self) -> None:
        enabled = {name: bool(self._open) or name in _WITHOUT_SCAN for name in self.commands}
        if self._open:
            enabled |= self.bench.available()
            enabled["export"] &= not self._exporter.is_busy
            enabled["save_curves"] = enabled["export"]
            enabled["export_mesh"] &= enabled["export"]
            self.commands[self.bench.tool_name].setChecked(True)
            confirm = "Take vessels" if self.bench.session.vessels else "Take outline"
            self.commands["confirm"].setText(confirm)
            self.commands["confirm"].setIconText(confirm)
            for name, step in zip(("undo", "redo"), self.bench.step_names, strict=True):
                self.commands[name].setText(f"{name.title()} {step or ''}".strip())
        for name, action in self.commands.items():
            action.setEnabled(enabled[name])


def _dropped(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]
