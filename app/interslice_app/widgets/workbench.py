"""All that the window shows while a scan is open."""

from collections.abc import Callable

from PyQt6.QtWidgets import QAbstractSpinBox, QApplication, QHBoxLayout, QLineEdit, QWidget

from interslice.structures import Document
from interslice_app.session.state import Session
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views.slice_scene import SliceScene
from interslice_app.widgets.panes import PaneGrid
from interslice_app.widgets.sidebar import Sidebar


class Workbench(QWidget):
    def __init__(
        self, session: Session, scene: SliceScene, on_error: Callable[[Exception], object]
    ) -> None:
        super().__init__()
        self.session, self.tools = session, Toolbox(session)
        self.sidebar = Sidebar(session, self.tools)
        self.panes = PaneGrid(session, self.tools, scene, on_error)
        self._shown_revision = -1
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self.sidebar)
        row.addWidget(self.panes, 1)

    def tick(self) -> None:
        """Take in results, and redraw once for all that has changed."""
        self.session.tick()
        self.tools.curve.settle()
        self.tools.follow_selection()
        self.panes.volume.tick()
        if self._shown_revision != self.session.revision:
            self._shown_revision = self.session.revision
            self.sidebar.refresh()
            for pane in self.panes.slices.values():
                pane.refresh()

    def available(self) -> dict[str, bool]:
        """Whether each command that depends on the state of the work would do anything."""
        session, is_drafting = self.session, self.tools.curve.draft is not None
        # A shortcut would take Enter away from a name or a number that is being typed.
        is_typing = isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox)
        return {
            "confirm": not is_typing and (is_drafting or session.can_take_outline),
            "suggestion": bool(session.structure.filled),
            "end": bool(session.structure.keys),
            "delete": is_drafting or session.plane in session.structure.curves,
            "undo": is_drafting or session.history.undo_name is not None,
            "redo": session.history.redo_name is not None,
            "export": is_drafting or bool(session.document.drawn),
            "export_mesh": bool(session.structure.keys),
        }

    @property
    def tool_name(self) -> str:
        tools = self.tools
        return {tools.crosshair: "crosshair", tools.window: "window"}.get(
            tools.current, tools.curve.kind
        )

    def toggle_end(self) -> None:
        self.tools.curve.finish()
        self.session.toggle_end()

    def add_structures(self, document: Document) -> None:
        self.tools.curve.finish()
        self.session.add_structures(document)

    def undo(self) -> None:
        if not self.tools.curve.step_back():
            self.session.undo()

    def redo(self) -> None:
        self.tools.curve.finish()
        self.session.redo()

    def add_structure(self) -> None:
        self.sidebar.add_button.click()

    def shut_down(self) -> None:
        self.hide()
        self.session.close()
        self.panes.volume.worker.close()
