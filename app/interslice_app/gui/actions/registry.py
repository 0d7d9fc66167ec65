"""Every command of the window, by menu, with its words, icon and keys."""

from enum import StrEnum
from typing import NamedTuple


class Layout(StrEnum):
    ONE = "one"
    ONE_PLUS_THREE = "one_plus_three"
    FOUR = "four"


class Command(NamedTuple):
    text: str
    icon: str
    keys: str
    tip: str


_C = Command
MENUS = {
    "&File": {
        "open": _C("Open file…", "file-outline", "Ctrl+O", "Open a scan or a project"),
        "open_folder": _C(
            "Open folder…", "folder-open-outline", "Ctrl+Shift+O", "Open DICOM or numbered slices"
        ),
        "sample": _C("Drawing sample", "flask-outline", "", "A generated CT with two curves"),
        "vessel_sample": _C("Vessel sample", "flask-outline", "", "A generated angiogram"),
        "recover": _C("Recover work…", "lifebuoy", "", "Look for work left by a crash"),
        "import": _C(
            "Import segmentation…",
            "layers-plus",
            "Ctrl+I",
            "Add a label volume, a .seg.nrrd, an RTSTRUCT, a DICOM SEG or a project's structures",
        ),
        "import_curves": _C("Import curves…", "file-import-outline", "", "Add a curve file"),
        "save": _C("Save project", "content-save-outline", "Ctrl+S", "Keep all the work"),
        "save_as": _C(
            "Save project as…", "content-save-edit-outline", "Ctrl+Shift+S", "Save to a new file"
        ),
        "export": _C("Export…", "export", "Ctrl+E", "Write labels, DICOM or meshes"),
        "export_mesh": _C(
            "Export mesh…", "vector-triangle", "Ctrl+M", "Write the selected structure's surface"
        ),
        "export_curves": _C("Export curves…", "code-json", "", "Write curves for interslice fill"),
        "export_table": _C("Export statistics…", "table-arrow-right", "", "Write the table as CSV"),
        "screenshot": _C("Save screenshot…", "camera-outline", "Ctrl+P", "Save the views as PNG"),
        "close": _C("Close scan", "close-box-outline", "Ctrl+W", "Go back to the welcome page"),
        "quit": _C("Quit", "exit-to-app", "Ctrl+Q", "Close the window"),
    },
    "&Edit": {
        "undo": _C("Undo", "undo", "Ctrl+Z", "Undo"),
        "redo": _C("Redo", "redo", "Ctrl+Shift+Z; Ctrl+Y", "Redo"),
        "confirm": _C(
            "Take outline",
            "check",
            "Return; Enter",
            "Make a key of the filled or predicted outline, finish a curve, or accept vessels",
        ),
        "end": _C("Ends here", "ray-end", "E", "Mark the first slice clear of the structure"),
        "delete": _C(
            "Delete curve or ruler",
            "backspace-outline",
            "Del; Backspace",
            "Delete the curve or ruler under the pointer, or all on that slice",
        ),
        "cancel": _C("Cancel", "close", "Esc", "Abandon the gesture, or stop long work"),
        "smaller": _C("Smaller brush", "circle-small", "[", "Make the brush smaller"),
        "larger": _C("Larger brush", "circle-medium", "]", "Make the brush larger"),
        "device": _C("Compute device…", "chip", "", "Choose the OpenCL device that does the work"),
    },
    "&Structure": {
        "new_structure": _C("New structure", "plus", "Ctrl+N", "Start another structure"),
        "editable": _C("Edit as curves", "vector-curve", "K", "Turn its voxels into keys"),
        "margin": _C("Margin…", "arrow-expand-all", "G", "Grow or shrink it in millimetres"),
        "smooth": _C("Smooth…", "blur", "S", "Round off small bumps and dents"),
        "holes": _C("Fill holes…", "format-color-fill", "", "Fill what it encloses"),
        "sift": _C("Sort out islands…", "filter-outline", "", "Keep its large pieces only"),
        "union": _C("Union…", "set-all", "", "Add another structure to it"),
        "subtract": _C("Subtract…", "set-left", "", "Take another structure out of it"),
        "intersect": _C("Intersect…", "set-center", "", "Keep what it shares with another"),
    },
    "&Tools": {
        "region": _C(
            "Region",
            "draw",
            "1",
            "Draw closed curves: drag freehand, or click the points of a spline. Ctrl cuts a hole",
        ),
        "crosshair": _C(
            "Crosshair", "crosshairs", "2", "Move the other views to a point; also Shift and click"
        ),
        "contrast": _C(
            "Contrast", "contrast-circle", "3", "Drag window and level; also Shift and right-drag"
        ),
        "sheet": _C("Sheet", "wave", "4", "Draw open curves along a wall or a membrane"),
        "track": _C("Track", "map-marker-path", "5", "Click points on a nerve or a vessel"),
        "wire": _C("Live wire", "magnet", "6", "Draw closed curves that snap to edges"),
        "brush": _C("Brush", "brush", "7", "Paint the structure. Ctrl erases"),
        "eraser": _C("Eraser", "eraser", "8", "Erase from the structure"),
        "scissors": _C("Scissors", "content-cut", "9", "Cut parts away in the 3D view"),
        "ruler": _C("Ruler", "ruler", "0", "Measure a length on a slice"),
        "vessels": _C("Vessels", "auto-fix", "A", "Find the vessels, as interslice auto does"),
        "islands": _C("Islands", "chart-bubble", "I", "Keep a piece by a click. Ctrl removes it"),
    },
    "&View": {
        "one": _C("One view", "square-outline", "Ctrl+1", "One view"),
        "one_plus_three": _C(
            "One plus three views", "view-split-vertical", "Ctrl+3", "One large view, three small"
        ),
        "four": _C("Four views", "view-grid-outline", "Ctrl+4", "Four views alike"),
        "enlarge": _C("Large view", "arrow-expand", "L", "Make the active view large"),
        "fit": _C("Fit all views", "fit-to-screen-outline", "F", "Reset zoom and pan"),
        "next_slice": _C("Next slice", "chevron-up", "Up; Right", "Next slice"),
        "previous_slice": _C("Previous slice", "chevron-down", "Down; Left", "Previous slice"),
        "next_key": _C("Next key", "chevron-double-up", "PgUp", "Next drawn slice"),
        "previous_key": _C("Previous key", "chevron-double-down", "PgDown", "Previous drawn slice"),
        "suggestion": _C(
            "Where next", "target", "N", "Go to the slice where another curve would help most"
        ),
        "table": _C("Statistics", "table", "T", "Show each structure's volume, values and extent"),
        "look": _C("Outline or tint", "circle-opacity", "O", "Show outlines, tints or both"),
        "heat": _C("Heat map", "fire", "H", "Show the cost field and its predicted outline"),
        "volume": _C("Volume", "cube-outline", "V", "Show the scan in the 3D view"),
        "mip": _C(
            "Maximum intensity", "brightness-6", "M", "Project the brightest voxels in the 3D view"
        ),
        "paths": _C("Paths", "chart-timeline-variant", "P", "Show what the method Paths traced"),
    },
    "&Help": {
        "shortcuts": _C("Shortcuts", "keyboard-outline", "F1; ?", "List every key and gesture"),
        "about": _C("About Interslice", "information-outline", "", "Version, purpose and licence"),
    },
}
COMMANDS = {name: command for menu in MENUS.values() for name, command in menu.items()}
SEPARATED = {
    *("sample", "import", "save", "export", "close", "confirm", "smaller"),
    *("margin", "union", "next_slice", "table", "device"),
}
"""Those that start a group in their menu."""

GESTURES = {
    "Change slice": "Wheel",
    "Zoom": "Right-drag, Ctrl+wheel",
    "Pan": "Middle-drag",
    "Move the crosshair": "Shift+click, click in 3D",
    "Contrast": "Shift+right-drag",
    "Turn the 3D view": "Drag",
    "Subtract": "Ctrl+draw, Ctrl+paint",
    "Redraw part of a curve": "Stroke over it",
}


def first_key(command: Command) -> str:
    return command.keys.split(";")[0].replace("Return", "Enter")
