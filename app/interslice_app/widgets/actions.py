"""Every command of the window, with its menu, toolbar button and shortcut."""

from collections.abc import Callable
from typing import NamedTuple

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMainWindow, QMenu, QMenuBar, QToolBar, QToolButton

from interslice_app.widgets import theme


class _Command(NamedTuple):
    text: str
    icon: str
    keys: str
    tip: str


_MENUS = {
    "&File": {
        "open": _Command(
            "Open file…",
            "file-outline",
            "Ctrl+O",
            "Open a scan: DICOM, NIfTI, NRRD, MetaImage, TIFF or a zip",
        ),
        "open_folder": _Command(
            "Open folder…", "folder-open-outline", "Ctrl+Shift+O", "Open DICOM or numbered slices"
        ),
        "sample": _Command(
            "Open the sample", "flask-outline", "", "A generated CT with two curves"
        ),
        "open_curves": _Command(
            "Open curves…", "file-import-outline", "", "Add the structures of a saved file"
        ),
        "import": _Command(
            "Import segmentation…",
            "layers-plus",
            "Ctrl+I",
            "Add a label volume, a .seg.nrrd, an RTSTRUCT or a DICOM SEG",
        ),
        "save_curves": _Command(
            "Save curves…", "content-save-outline", "Ctrl+S", "Keep what you drew, to edit later"
        ),
        "export": _Command("Export…", "export", "Ctrl+E", "Write labels, DICOM or meshes"),
        "export_mesh": _Command(
            "Export mesh…", "vector-triangle", "Ctrl+M", "Write the selected structure's surface"
        ),
        "quit": _Command("Quit", "exit-to-app", "Ctrl+Q", "Close the window"),
    },
    "&Edit": {
        "undo": _Command("Undo", "undo", "Ctrl+Z", "Undo"),
        "redo": _Command("Redo", "redo", "Ctrl+Shift+Z; Ctrl+Y", "Redo"),
        "confirm": _Command(
            "Take outline",
            "check",
            "Return; Enter",
            "Make a key of the filled or predicted outline, finish a curve, or accept vessels",
        ),
        "end": _Command(
            "Ends here", "ray-end", "E", "Mark the first slice that is clear of the structure"
        ),
        "editable": _Command(
            "Edit as curves", "vector-curve", "K", "Turn imported voxels or contours into keys"
        ),
        "delete": _Command(
            "Delete curve",
            "eraser",
            "Del; Backspace",
            "Delete the curve under the pointer, or all on this slice",
        ),
        "cancel": _Command("Cancel", "close", "Esc", "Abandon the curve, or stop long work"),
        "new_structure": _Command("New structure", "plus", "Ctrl+N", "Start another structure"),
    },
    "&Tools": {
        "region": _Command(
            "Region",
            "draw",
            "1",
            "Draw closed curves: drag freehand, or click the points of a spline. Ctrl cuts a hole",
        ),
        "crosshair": _Command(
            "Crosshair", "crosshairs", "2", "Move the other views to a point; also Shift and click"
        ),
        "window": _Command(
            "Contrast", "contrast-circle", "3", "Drag window and level; also Shift and right-drag"
        ),
        "sheet": _Command("Sheet", "wave", "4", "Draw open curves along a wall or a membrane"),
        "track": _Command("Track", "map-marker-path", "5", "Click points on a nerve or a vessel"),
        "vessels": _Command("Vessels", "auto-fix", "A", "Find the vessels, with no drawing"),
    },
    "&View": {
        "next_slice": _Command("Next slice", "chevron-up", "Up; Right", "Next slice"),
        "previous_slice": _Command(
            "Previous slice", "chevron-down", "Down; Left", "Previous slice"
        ),
        "next_key": _Command("Next drawn slice", "chevron-double-up", "PgUp", "Next drawn slice"),
        "previous_key": _Command(
            "Previous drawn slice", "chevron-double-down", "PgDown", "Previous drawn slice"
        ),
        "suggestion": _Command(
            "Where next", "target", "N", "Go to the slice where another curve would help most"
        ),
        "enlarge": _Command("Large view", "arrow-expand", "L", "Make the active view large"),
        "fit": _Command("Fit all views", "fit-to-screen-outline", "F", "Reset zoom and pan"),
        "heat": _Command("Heat map", "fire", "H", "Show the cost field and its predicted outline"),
        "volume": _Command("Volume", "cube-outline", "V", "Show the scan in the 3D view"),
        "mip": _Command(
            "Maximum intensity", "brightness-6", "M", "Project the brightest voxels in the 3D view"
        ),
        "paths": _Command(
            "Paths", "chart-timeline-variant", "P", "Show what the method Paths traced, in 3D"
        ),
    },
}
_TOOLBAR = (
    ("open", "open_folder", "export"),
    ("undo", "redo"),
    ("region", "sheet", "track", "vessels", "crosshair", "window"),
    ("confirm", "end", "suggestion", "delete"),
    ("heat", "volume", "mip", "paths"),
)
_SWITCHES = {"heat": True, "volume": True, "mip": False, "paths": False}
_ICON_ONLY = (
    *("open", "open_folder", "undo", "redo", "crosshair", "window", "end", "delete"),
    *_SWITCHES,
)


class Actions(dict[str, QAction]):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__()
        menu_bar = QMenuBar(window)
        window.setMenuBar(menu_bar)
        for title, commands in _MENUS.items():
            menu = QMenu(title, menu_bar)
            menu_bar.addMenu(menu)
            for name, command in commands.items():
                self[name] = _action(command, window)
                menu.addAction(self[name])
        tools = QActionGroup(window)
        for name in _MENUS["&Tools"]:
            tools.addAction(self[name])
        for name in (*_MENUS["&Tools"], *_SWITCHES):
            self[name].setCheckable(True)
        window.addToolBar(self._toolbar())

    def connect(self, handlers: dict[str, Callable[[], object]]) -> None:
        for name, handler in handlers.items():
            self[name].triggered.connect(lambda _, handler=handler: handler())

    def reset(self) -> None:
        """Check what is on in a fresh session."""
        for name, is_on in _SWITCHES.items():
            self[name].setChecked(is_on)

    def _toolbar(self) -> QToolBar:
        toolbar = QToolBar("Toolbar")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(20, 20))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for group in _TOOLBAR:
            if toolbar.actions():
                toolbar.addSeparator()
            toolbar.addActions([self[name] for name in group])
        for name in _ICON_ONLY:
            self[name].setPriority(QAction.Priority.LowPriority)
        # Qt's own arrow for the buttons that do not fit is lost on a dark background.
        if more := toolbar.findChild(QToolButton, "qt_toolbar_ext_button"):
            more.setIcon(theme.icon("chevron-double-right"))
            more.setToolTip("More buttons")
        return toolbar


def _action(command: _Command, window: QMainWindow) -> QAction:
    action = QAction(theme.icon(command.icon), command.text, window)
    action.setShortcuts(QKeySequence.listFromString(command.keys))
    action.setIconText(command.text.rstrip("…"))
    first_key = command.keys.split(";")[0].replace("Return", "Enter")
    action.setToolTip(f"{command.tip} ({first_key})" if first_key else command.tip)
    return action
