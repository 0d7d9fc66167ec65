"""The menus and toolbars that offer the commands."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMainWindow, QMenu, QMenuBar, QToolBar, QToolButton

from interslice_app.gui import theme
from interslice_app.gui.actions.registry import (
    COMMANDS,
    MENUS,
    SEPARATED,
    Command,
    Layout,
    first_key,
)
from interslice_app.session.preferences import SWITCHES

TOOLS = tuple(MENUS["&Tools"])
_TOOLBAR = (
    ("open", "open_folder", "save", "export"),
    ("undo", "redo"),
    ("confirm", "end", "suggestion", "delete"),
    ("margin", "table"),
    tuple(Layout),
    ("heat", "volume", "mip", "paths"),
    ("screenshot", "shortcuts"),
)
_TOOL_STRIP = (
    ("region", "wire", "brush", "eraser", "sheet", "track"),
    ("vessels", "scissors", "islands"),
    ("ruler", "crosshair", "contrast"),
)
_WORDED = "save", "export", "confirm", "suggestion", "margin", "table", *TOOLS


class Actions(dict[str, QAction]):
    def __init__(self, window: QMainWindow, run: Callable[[str], None]) -> None:
        """`run` is given the name of each command that is chosen."""
        super().__init__({name: _action(each, window) for name, each in COMMANDS.items()})
        window.setMenuBar(menu_bar := QMenuBar(window))
        self.recent = QMenu("Open recent", window)
        for title, commands in MENUS.items():
            menu_bar.addMenu(menu := QMenu(title, menu_bar))
            for name in commands:
                if name in SEPARATED:
                    menu.addSeparator()
                menu.addAction(self[name])
                if name == "open_folder":
                    menu.addMenu(self.recent)
        for name, action in self.items():
            action.setCheckable(name in (*TOOLS, *Layout, *SWITCHES, "mip"))
            action.setPriority(
                action.priority() if name in _WORDED else action.Priority.LowPriority
            )
            action.triggered.connect(lambda _, name=name: run(name))
        for alternatives in TOOLS, tuple(Layout):
            group = QActionGroup(window)
            for name in alternatives:
                group.addAction(self[name])
        self["save"].setIconText("Save")
        self.toolbar = self._bar(_TOOLBAR, Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.tool_strip = self._bar(_TOOL_STRIP, Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.tool_strip.setObjectName("tools")
        window.addToolBar(self.toolbar)
        window.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.tool_strip)

    def reword(self, name: str, text: str, is_tip_too: bool = False) -> None:
        self[name].setText(text)
        self[name].setIconText(text)
        if is_tip_too:
            self[name].setToolTip(f"{text} ({first_key(COMMANDS[name])})")

    def _bar(self, groups: Sequence[Sequence[str]], style: Qt.ToolButtonStyle) -> QToolBar:
        toolbar = QToolBar()
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(20, 20))
        toolbar.setToolButtonStyle(style)
        toolbar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for group in groups:
            if toolbar.actions():
                toolbar.addSeparator()
            toolbar.addActions([self[name] for name in group])
        # Qt's own arrow for the buttons that do not fit is lost on a dark background.
        if more := toolbar.findChild(QToolButton, "qt_toolbar_ext_button"):
            more.setIcon(theme.load_icon("chevron-double-right"))
            more.setToolTip("More buttons")
        return toolbar


def _action(command: Command, window: QMainWindow) -> QAction:
    action = QAction(theme.load_icon(command.icon), command.text, window)
    action.setShortcuts(QKeySequence.listFromString(command.keys))
    action.setIconText(command.text.rstrip("…"))
    action.setToolTip(f"{command.tip} ({first_key(command)})" if command.keys else command.tip)
    return action
