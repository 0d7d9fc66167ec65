"""The list of structures, and the contrast controls."""

from collections.abc import Callable

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from interslice_app.contrast import Window
from interslice_app.session.state import Session
from interslice_app.tools.toolbox import Toolbox
from interslice_app.widgets import theme
from interslice_app.widgets.fill_panel import FillPanel
from interslice_app.widgets.vessel_panel import VesselPanel
from interslice_resources.tables import CT_WINDOWS

_LABEL = Qt.ItemDataRole.UserRole


class StructureList(QTreeWidget):
    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session, self._tools = session, tools
        self._rows: list[tuple[int, str, str]] = []
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setToolTip("Click a structure to draw it. Double-click to rename it.")
        if header := self.header():
            header.setStretchLastSection(False)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.currentItemChanged.connect(self._select)
        self.itemDoubleClicked.connect(lambda item: self.editItem(item, 0))
        self.itemChanged.connect(self._rename)

    def refresh(self) -> None:
        structures = self._session.document.structures
        rows = [(each.label, each.name, each.colour) for each in structures.values()]
        with QSignalBlocker(self):
            if rows != self._rows:
                self._rows = rows
                self.clear()
                for label, name, colour in rows:
                    item = QTreeWidgetItem(self, [name, f"label {label} "])
                    item.setData(0, _LABEL, label)
                    item.setIcon(0, theme.icon("circle", colour))
                    item.setForeground(1, Qt.GlobalColor.gray)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            selected = self.topLevelItem(list(structures).index(self._session.structure.label))
            if selected is not self.currentItem():
                self.setCurrentItem(selected)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.scrollToItem(self.currentItem())

    def _select(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._tools.curve.finish()
            self._session.select(item.data(0, _LABEL))

    def _rename(self, item: QTreeWidgetItem) -> None:
        self._rows = []  # Rebuild the list, also when the name is turned down.
        self._session.rename(item.data(0, _LABEL), item.text(0))


class Sidebar(QFrame):
    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session, self._tools = session, tools
        self.setObjectName("sidebar")
        self.setFixedWidth(232)
        self.structures = StructureList(session, tools)
        self.fill = FillPanel(session, tools)
        self.vessels = VesselPanel(session, tools)
        self._drawing = QWidget()
        self.add_button = theme.icon_button(
            "plus", "New structure (Ctrl+N)", lambda: self._after_draft(session.add_structure)
        )
        self.delete_button = theme.icon_button(
            "trash-can-outline",
            "Delete the selected structure",
            lambda: self._after_draft(session.delete_structure),
        )
        self._windows = {"Automatic": session.scan.window}
        self._windows |= {f"CT {name.lower()}": Window(*each) for name, each in CT_WINDOWS.items()}
        self.presets = QComboBox()
        self.presets.addItems(self._windows)
        self.presets.setPlaceholderText("Custom")
        self.presets.setToolTip(
            "Grey-level presets. Shift and right-drag in a view adjusts freely."
        )
        self.presets.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.presets.textActivated.connect(lambda name: session.set_window(self._windows[name]))
        self._window_text = theme.label(style="quiet")
        self._engine = theme.label(style="quiet")
        self._engine.setWordWrap(True)
        self._lay_out()
        self.refresh()  # Hides the rows that do not apply, before they make room for themselves.

    def refresh(self) -> None:
        is_searching = self._session.vessels is not None
        self._drawing.setVisible(not is_searching)
        self.vessels.setVisible(is_searching)
        if is_searching:
            self.vessels.refresh()
        self.structures.refresh()
        self.fill.refresh()
        window = self._session.window
        if self._windows.get(self.presets.currentText()) != window:
            known = list(self._windows.values())
            self.presets.setCurrentIndex(known.index(window) if window in known else -1)
        level, width = (theme.number(each, window.width) for each in window)
        self._window_text.setText(f"Level {level}   Width {width}")
        self._engine.setText(self._session.background.device_name or "Not started")

    def _after_draft(self, act: Callable[[], None]) -> None:
        self._tools.curve.finish()
        act()

    def _lay_out(self) -> None:
        heading = QHBoxLayout()
        heading.addWidget(theme.label("STRUCTURES", "heading"), 1)
        heading.addWidget(self.add_button)
        heading.addWidget(self.delete_button)
        drawing = QVBoxLayout(self._drawing)
        drawing.setContentsMargins(0, 0, 0, 0)
        drawing.addLayout(heading)
        drawing.addWidget(self.structures, 1)
        drawing.addSpacing(10)
        drawing.addWidget(theme.label("FILL", "heading"))
        drawing.addWidget(self.fill)
        column = QVBoxLayout(self)
        column.addWidget(self._drawing, 1)
        column.addWidget(self.vessels, 1)
        grid = self._session.grid
        size = " × ".join(map(str, grid.shape[::-1]))
        spacing = " × ".join(f"{step:.3g}" for step in grid.spacing)
        sections: dict[str, list[QWidget]] = {
            "CONTRAST": [self.presets, self._window_text],
            "SCAN": [theme.label(f"{size} voxels\n{spacing} mm", "quiet")],
            "ENGINE": [self._engine],
        }
        for title, widgets in sections.items():
            column.addSpacing(10)
            column.addWidget(theme.label(title, "heading"))
            for widget in widgets:
                column.addWidget(widget)
