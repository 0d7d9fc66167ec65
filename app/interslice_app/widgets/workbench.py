"""All that the window shows while a scan is open."""

from collections.abc import Callable

from PyQt6.QtWidgets import QAbstractSpinBox, QApplication, QHBoxLayout, QLineEdit, QWidget

from interslice.structures import Document
from interslice_app.session.state import Session
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views.slice_scene import SliceScene
from interslice_app.widgets.panes import PaneGrid
from interslice_app.widgets.sidebar import Sidebar

_DRAWING = (
    *("region", "sheet", "track", "new_structure", "end", "delete", "suggestion"),
    *("open_curves", "import", "editable"),
)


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
        drawn, search = session.document.drawn, session.vessels
        undo, redo = self.step_names
        enabled = {
            "confirm": not is_typing and (is_drafting or session.can_take_outline),
            "suggestion": bool(session.structure.filled),
            "end": bool(session.structure.keys),
            "delete": is_drafting or session.plane in session.structure.curves,
            "undo": is_drafting or undo is not None,
            "redo": redo is not None,
            "export": is_drafting or bool(drawn),
            "editable": bool(session.structure.voxels),
            "export_mesh": not session.structure.is_empty,
        }
        if search:
            # An export takes in the vessels on screen, so it must wait for them.
            is_ready = bool(search.result)
            enabled |= dict.fromkeys(_DRAWING, False)
            enabled |= dict.fromkeys(("export", "export_mesh"), is_ready)
            enabled["confirm"] = is_ready and not is_typing
        return enabled

    @property
    def tool_name(self) -> str:
        tools = self.tools
        names = {tools.crosshair: "crosshair", tools.window: "window", tools.vessel: "vessels"}
        return names.get(tools.current, tools.curve.kind)

    @property
    def step_names(self) -> tuple[str | None, str | None]:
        """What undo and redo would act on."""
        history, search = self.session.history, self.session.vessels
        if search:
            return "choice of tree" if search.choices else None, None
        return history.undo_name, history.redo_name

    def find_vessels(self) -> None:
        self.tools.choose(self.tools.vessel)
        self.session.find_vessels()

    def confirm(self) -> None:
        if self.session.vessels:
            self.session.accept_vessels()
        else:
            self.tools.curve.confirm()

    def cancel_gesture(self) -> bool:
        return self.tools.curve.cancel() or self.tools.vessel.cancel()

    def finish(self) -> None:
        """Put into the document what is on screen but not yet there."""
        self.tools.curve.finish()
        self.session.accept_vessels()

    def toggle_end(self) -> None:
        self.tools.curve.finish()
        self.session.toggle_end()

    def add_structures(self, document: Document) -> None:
        self.finish()
        self.session.end_vessels()
        self.session.add_structures(document)

    def undo(self) -> None:
        if self.session.vessels:
            self.session.vessels.take_back(1)
        elif not self.tools.curve.step_back():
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
