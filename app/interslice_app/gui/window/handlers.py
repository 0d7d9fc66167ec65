"""What each command does to an open scan, and when it can."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit

from interslice.curves.spline import Kind
from interslice_app.gui.actions.menus import Actions
from interslice_app.gui.actions.registry import Layout
from interslice_app.gui.dialogs.operation import COMBINATIONS, OPERATIONS, OperationDialog
from interslice_app.gui.window.workbench import Workbench
from interslice_app.session import edit_curves
from interslice_app.session.display import OverlayStyle, Rendering
from interslice_app.session.preferences import SWITCHES
from interslice_app.session.vessel_search import start_search
from interslice_app.tools.base import Tool
from interslice_resources.renderings import PROJECTION

_DRAWING = (
    *("region", "wire", "brush", "eraser", "sheet", "track", "new_structure", "end", "delete"),
    *("suggestion", "import_curves", "import", "editable"),
)
_EXPORTS = "export", "export_mesh", "export_curves", "export_table"
_TAKING_VESSELS = *_EXPORTS, *OPERATIONS, "scissors", "islands", "ruler"


class BenchCommands:
    def __init__(self, workbench: Workbench) -> None:
        self.workbench, self._session, self._tools = workbench, workbench.session, workbench.tools
        self._unprojected = Rendering.default(workbench.session.scan).preset
        self.handlers = self._editing() | self._choosing() | self._viewing() | self._writing()

    def available(self) -> dict[str, bool]:
        """Whether each command that depends on the state of the work would do anything."""
        session, tools, workbench = self._session, self._tools, self.workbench
        is_drafting, structure = tools.curve.draft is not None, session.editor.structure
        # A shortcut would take Enter away from a name or a number that is being typed.
        is_typing = isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox)
        drawn, mode = session.editor.document.drawn, session.mode
        undo, redo = self._step_names()
        enabled = {
            **dict.fromkeys(_EXPORTS, is_drafting or bool(drawn)),
            **dict.fromkeys((*OPERATIONS, "export_mesh"), not structure.is_empty),
            **dict.fromkeys(("smaller", "larger"), tools.current is tools.brush),
            "confirm": not is_typing and (is_drafting or edit_curves.can_take_outline(session)),
            "suggestion": bool(structure.filled),
            "end": bool(structure.keys),
            "delete": is_drafting or tools.can_delete,
            "undo": tools.current.start is not None or undo is not None,
            "redo": redo is not None,
            "editable": bool(structure.voxels),
        }
        is_ready = mode.has_result
        if not mode.is_drawing:
            # These take in the vessels on screen, so they must wait for them.
            enabled |= dict.fromkeys(_DRAWING, False) | dict.fromkeys(_TAKING_VESSELS, is_ready)
            enabled["confirm"] = is_ready and not is_typing
        for name in COMBINATIONS:
            enabled[name] &= len(drawn) + is_ready > 1
        if workbench.exporter.is_busy:
            enabled |= dict.fromkeys((*_EXPORTS, "screenshot"), False)
        return enabled | dict.fromkeys(("save", "save_as"), not workbench.saver.is_busy)

    def describe(self, commands: Actions) -> None:
        """Tick and word the commands as the work now stands."""
        session = self._session
        for name in self._tools.current.name, self.workbench.panes.shape:
            commands[name].setChecked(True)
        for name in SWITCHES:
            commands[name].setChecked(getattr(session.view.display, name))
        commands["mip"].setChecked(session.view.display.volume and session.view.rendering.projects)
        commands.reword("confirm", session.mode.confirm_text)
        for name, step in zip(("undo", "redo"), self._step_names(), strict=True):
            commands.reword(name, f"{name.title()} {step or ''}".strip(), is_tip_too=True)

    def _editing(self) -> dict[str, Callable[[], object]]:
        session, tools, workbench = self._session, self._tools, self.workbench
        return {
            "undo": self._undo,
            "redo": self._after(tools.finish, session.editor.redo),
            "confirm": lambda: (
                tools.curve.confirm() if session.mode.is_drawing else session.accept_result()
            ),
            "end": self._after(tools.finish, partial(edit_curves.toggle_end, session)),
            "delete": tools.delete,
            "smaller": partial(tools.brush.step, -1),
            "larger": partial(tools.brush.step, 1),
            "new_structure": lambda: workbench.sidebar.drawing.add_button.click(),
            "editable": self._after(workbench.finish, workbench.converter.start),
            **{
                name: self._after(workbench.finish, partial(self._ask, name)) for name in OPERATIONS
            },
        }

    def _choosing(self) -> dict[str, Callable[[], object]]:
        tools = self._tools
        for_slices: dict[str, Callable[[], object]] = {
            **{kind.value: partial(tools.draw, kind) for kind in Kind},
            "wire": partial(tools.draw, Kind.REGION, snaps=True),
            "brush": partial(tools.paint, erases=False),
            "eraser": partial(tools.paint, erases=True),
            "ruler": partial(self._take, tools.ruler),
            **{
                each.name: partial(tools.choose, each) for each in (tools.crosshair, tools.contrast)
            },
        }
        panes = self.workbench.panes
        return {name: self._after(take, panes.take_back) for name, take in for_slices.items()} | {
            "vessels": self._after(
                partial(tools.choose, tools.vessel), partial(start_search, self._session)
            ),
            "scissors": self._after(partial(self._take, tools.scissors), panes.lend_to_3d),
            "islands": partial(self._take, tools.islands),
        }

    def _viewing(self) -> dict[str, Callable[[], object]]:
        session, panes = self._session, self.workbench.panes
        return {
            **{each.value: partial(panes.arrange, each) for each in Layout},
            **{name: partial(self._switch, name) for name in SWITCHES},
            "enlarge": lambda: panes.enlarge(
                panes.active if panes.shape is Layout.FOUR else panes.main
            ),
            "fit": panes.fit,
            "next_slice": lambda: session.view.scroll(session.view.axis, 1),
            "previous_slice": lambda: session.view.scroll(session.view.axis, -1),
            "next_key": lambda: session.view.go_to_key(session.editor.structure, 1),
            "previous_key": lambda: session.view.go_to_key(session.editor.structure, -1),
            "suggestion": lambda: session.view.go_to_suggestion(session.editor.structure),
            "look": self._next_look,
            "mip": self._switch_projection,
        }

    def _writing(self) -> dict[str, Callable[[], object]]:
        workbench, exporter = self.workbench, self.workbench.exporter
        starts: dict[str, Callable[[], object]] = {
            "export": exporter.anything,
            "export_mesh": exporter.mesh,
            "export_curves": exporter.curves,
            "export_table": exporter.table,
        }
        return {name: self._after(workbench.finish, start) for name, start in starts.items()} | {
            "save": self._after(workbench.finish_to_save, workbench.saver.save),
            "save_as": self._after(workbench.finish_to_save, workbench.saver.save_as),
            "screenshot": lambda: exporter.screenshot(workbench.panes.grab().toImage()),
        }

    @staticmethod
    def _after(first: Callable[[], object], then: Callable[[], object]) -> Callable[[], object]:
        return lambda: (first(), then())

    def _step_names(self) -> tuple[str | None, str | None]:
        """What undo and redo would act on."""
        return self._session.mode.undo_name, self._session.mode.redo_name

    def _undo(self) -> None:
        if not self._tools.current.step_back():
            self._session.mode.undo()

    def _ask(self, name: str) -> None:
        OperationDialog(self.workbench, self._session, name).open()

    def _take(self, tool: Tool) -> None:
        self.workbench.finish()
        self._tools.choose(tool)

    def _switch(self, name: str) -> None:
        self._session.view.set_display(**{name: not getattr(self._session.view.display, name)})

    def _next_look(self) -> None:
        looks = list(OverlayStyle)
        self._session.view.set_display(
            overlay_style=looks[
                (looks.index(self._session.view.display.overlay_style) + 1) % len(looks)
            ]
        )

    def _switch_projection(self) -> None:
        session, rendering = self._session, self._session.view.rendering
        if not rendering.projects:
            self._unprojected = rendering.preset
        is_on = rendering.projects and session.view.display.volume
        session.view.set_rendering(
            replace(rendering, preset=self._unprojected if is_on else PROJECTION)
        )
