"""The four views in their frames, and their layouts."""

from collections.abc import Callable
from enum import StrEnum

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QSizePolicy,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from interslice_app.orientation import View
from interslice_app.session.state import Session
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views.slice_scene import SliceScene
from interslice_app.views.slice_view import SliceView
from interslice_app.views.volume_view import VolumeView
from interslice_app.widgets import theme
from interslice_app.widgets.key_slider import KeySlider


class Layout(StrEnum):
    ONE = "one"
    ONE_PLUS_THREE = "one_plus_three"
    FOUR = "four"


class Pane(QFrame):
    def __init__(
        self, title: str, view: SliceView | VolumeView, enlarge: Callable[["Pane"], None]
    ) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.title, self.detail = theme.label(title), theme.label(style="quiet")
        self.detail.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.enlarge_button = theme.icon_button(
            "arrow-expand",
            "Make this view large, or show all four alike (L)",
            lambda: enlarge(self),
        )
        self.header = header = QHBoxLayout()
        header.setContentsMargins(8, 2, 4, 2)
        header.setSpacing(8)
        header.addWidget(self.title)
        header.addWidget(self.detail, 1)
        header.addWidget(
            theme.icon_button("fit-to-screen-outline", "Fit to the view (F)", view.fit)
        )
        header.addWidget(self.enlarge_button)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(0)
        self.column.addLayout(header)
        self.column.addWidget(view, 1)


class SlicePane(Pane):
    def __init__(self, session: Session, shown: SliceView, enlarge: Callable[[Pane], None]) -> None:
        title = shown.view if session.grid.is_oriented else f"Axis {shown.axis}"
        super().__init__(title, shown, enlarge)
        self._session, self.view = session, shown
        self.slider = KeySlider(session.grid.count(shown.axis))
        self.slider.valueChanged.connect(self._slide)
        self.column.addWidget(self.slider)

    def refresh(self) -> None:
        structure, plane = self._session.structure, self.view.plane
        with QSignalBlocker(self.slider):
            self.slider.setValue(plane.slice)
        self.slider.mark(structure, plane.axis)
        state = " · drawn" * (plane in structure.keys) + " · ends here" * (plane in structure.ends)
        if filled := structure.filled.get(plane):
            state = f" · filled · doubt {filled.doubt:.0%}"
        self.detail.setText(f"{plane.slice + 1} / {self.slider.maximum() + 1}{state}")
        is_active = plane.axis is self._session.axis
        if self.property("active") != is_active and (style := self.style()):
            self.setProperty("active", is_active)
            style.polish(self)
            self.update()
        self.view.update()

    def _slide(self, value: int) -> None:
        self._session.look_at(self.view.axis, {self.view.axis: value})
        self.view.setFocus()


class PaneGrid(QWidget):
    def __init__(
        self,
        session: Session,
        tools: Toolbox,
        scene: SliceScene,
        on_error: Callable[[Exception], object],
    ) -> None:
        super().__init__()
        self._session = session
        self.slices = {
            view: SlicePane(session, SliceView(session, tools, scene, view), self.enlarge)
            for view in View
        }
        self.volume = VolumeView(session, tools, on_error)
        self.volume_pane = Pane("3D", self.volume, self.enlarge)
        self.panes = [*self.slices.values(), self.volume_pane]
        self.shape, self.main = Layout.FOUR, self.panes[0]
        self._axis = session.axis
        self.tabs = QTabBar(self)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setDrawBase(False)
        for pane in self.panes:
            self.tabs.addTab(pane.title.text())
        self.tabs.tabBarClicked.connect(lambda n: self.arrange(Layout.ONE, self.panes[n]))
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(4, 4, 4, 4)
        self._grid.setSpacing(4)
        self._lay_out()

    @property
    def active(self) -> SlicePane:
        return next(pane for pane in self.slices.values() if pane.view.axis is self._session.axis)

    def enlarge(self, pane: Pane) -> None:
        """Make a pane large or, if it is, return to four alike."""
        is_large = pane is self.main and self.shape is not Layout.FOUR
        self.arrange(Layout.FOUR if is_large else Layout.ONE_PLUS_THREE, pane)

    def arrange(self, shape: Layout, main: Pane | None = None) -> None:
        """`main` is the large pane. By default it stays, or else is the active one."""
        self.main = main or (self.active if self.shape is Layout.FOUR else self.main)
        self.shape = shape
        self._lay_out()
        if isinstance(self.main, SlicePane):
            self._session.look_at(self.main.view.axis)
            self.main.view.setFocus()
        self._axis = self._session.axis

    def fit(self) -> None:
        self.volume.fit()
        for pane in self.slices.values():
            pane.view.fit()

    def refresh(self) -> None:
        # A single view goes where a command has taken the user.
        if self.shape is Layout.ONE and self._axis is not self._session.axis:
            self.arrange(Layout.ONE, self.active)
        self._axis = self._session.axis
        self.volume.refresh()
        for pane in self.slices.values():
            pane.refresh()

    def _lay_out(self) -> None:
        grid, shape = self._grid, self.shape
        large = None if shape is Layout.FOUR else self.main
        for pane in self.panes:
            grid.removeWidget(pane)
            pane.header.removeWidget(self.tabs)
            pane.title.setVisible(shape is not Layout.ONE)
            pane.enlarge_button.setIcon(
                theme.icon("arrow-collapse" if pane is large else "arrow-expand")
            )
        for n, pane in enumerate(each for each in self.panes if each is not large):
            grid.addWidget(pane, *((n, 1) if large else divmod(n, 2)))
            pane.setVisible(shape is not Layout.ONE)
        if large:
            grid.addWidget(large, 0, 0, 3, 1)
            large.header.insertWidget(0, self.tabs)
            large.show()
        self.tabs.setVisible(shape is Layout.ONE)
        self.tabs.setCurrentIndex(self.panes.index(self.main))
        for row in range(3):
            grid.setRowStretch(row, int(large is not None or row < 2))
        grid.setColumnStretch(0, 3 if large else 1)
        grid.setColumnStretch(1, int(shape is not Layout.ONE))
