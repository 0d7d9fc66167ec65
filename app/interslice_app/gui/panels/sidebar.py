"""The side panels in their tabs, above the contrast controls."""

from collections.abc import Callable
from functools import cached_property

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QComboBox, QFrame, QTabWidget, QVBoxLayout, QWidget

from interslice_app.display import number_format
from interslice_app.display.window_level import WindowLevel
from interslice_app.gui import controls
from interslice_app.gui.panels.display import DisplayPanel
from interslice_app.gui.panels.structures import StructurePanel
from interslice_app.gui.panels.vessels import VesselPanel
from interslice_app.session.session import Session
from interslice_app.tools.toolbox import Toolbox
from interslice_resources.tables import CT_WINDOWS


class Sidebar(QFrame):
    """Each panel is slow to build, so that waits until it is first needed."""

    def __init__(
        self,
        session: Session,
        tools: Toolbox,
        operations: list[QAction],
        on_sliding: Callable[[bool], object],
    ) -> None:
        super().__init__()
        self._session, self._tools, self._on_sliding = session, tools, on_sliding
        self.setObjectName("sidebar")
        self.setFixedWidth(264)
        self._operations = operations
        self._work, self._looks = QVBoxLayout(first := QWidget()), QVBoxLayout(second := QWidget())
        for page in self._work, self._looks:
            page.setContentsMargins(0, 0, 0, 0)
        self._is_searching = False
        self.tabs = QTabWidget(self)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.addTab(first, "Structures")
        self.tabs.addTab(second, "Display")
        self.tabs.currentChanged.connect(lambda: self.refresh())
        self._presets = {"Automatic": session.scan.window_level}
        self._presets |= {
            f"CT {name.lower()}": WindowLevel(*each) for name, each in CT_WINDOWS.items()
        }
        self.presets = QComboBox()
        self.presets.addItems(self._presets)
        self.presets.setPlaceholderText("Custom")
        self.presets.setToolTip(
            "Grey-level presets. Shift and right-drag in a view adjusts freely."
        )
        self.presets.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.presets.textActivated.connect(
            lambda name: session.view.set_window_level(self._presets[name])
        )
        self._window_level_text = controls.make_label(style="quiet")
        column = QVBoxLayout(self)
        column.addWidget(self.tabs, 1)
        column.addSpacing(4)
        for widget in (
            controls.make_label("CONTRAST", "heading"),
            self.presets,
            self._window_level_text,
        ):
            column.addWidget(widget)

    @cached_property
    def drawing(self) -> StructurePanel:
        panel = StructurePanel(self._session, self._tools, self._operations)
        panel.refresh()  # Hides the rows that do not apply, before they make room for themselves.
        self._work.addWidget(panel)
        return panel

    @cached_property
    def vessels(self) -> VesselPanel:
        self._work.addWidget(panel := VesselPanel(self._session, self._tools))
        panel.hide()
        return panel

    @cached_property
    def display(self) -> DisplayPanel:
        panel = DisplayPanel(self._session, self._on_sliding)
        self._looks.addWidget(controls.make_scroll_area(panel))
        panel.refresh()
        return panel

    def refresh(self) -> None:
        is_searching = not self._session.mode.is_drawing
        if is_searching != self._is_searching:
            self._is_searching = is_searching
            self.drawing.setVisible(not is_searching)
            self.vessels.setVisible(is_searching)
            if is_searching:
                self.tabs.setCurrentIndex(0)
        if self.tabs.currentIndex():
            self.display.refresh()
        else:
            (self.vessels if is_searching else self.drawing).refresh()
        window_level = self._session.view.window_level
        if self._presets.get(self.presets.currentText()) != window_level:
            known = list(self._presets.values())
            self.presets.setCurrentIndex(known.index(window_level) if window_level in known else -1)
        level, width = (number_format.in_span(each, window_level.width) for each in window_level)
        self._window_level_text.setText(f"Level {level}   Width {width}")
