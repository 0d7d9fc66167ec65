"""How the selected structure is filled, and what a sheet or a track becomes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QPushButton,
    QToolButton,
    QWidget,
)

from interslice.curves import Kind
from interslice.structures import MAX_WIDTH_MM, Structure
from interslice.surfaces.settings import LIMITS, Method, Settings
from interslice_app.session.state import Session
from interslice_app.tools.toolbox import Toolbox
from interslice_app.widgets import theme

_METHODS = {
    Method.REGIONS: "Regions",
    Method.PATHS: "Paths",
    Method.SHAPE: "Shape only",
}
# The label, the decimals and the tip.
_ADVANCED = {
    "k_d": ("k_d", 1, "How many pixels a step may stray from the registration"),
    "k_g": ("k_g", 2, "By what share of the local contrast a step may change"),
    "search_width": ("Search width", 0, "Pixels searched on each side of the registration"),
}


class FillPanel(QWidget):
    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session, self._tools = session, tools
        self._shown: object = None
        self.method = self._choice(
            "Regions and Paths follow the image. Shape only is for a boundary it does not show.",
            lambda method: self._set_settings("method", method=method and Method(method)),
        )
        self.cuts = self._choice(
            "This structure takes the part to the patient's right, front or head of the sheet.",
            lambda label: self._configure("cut", cuts=label),
        )
        self.thickness = self._millimetres("thickness", 1)
        self.radius = self._millimetres("radius", 2)
        self.length = theme.label()
        self.advanced = QToolButton()
        self.advanced.setText("Advanced")
        self.advanced.setCheckable(True)
        self.advanced.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.advanced.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.advanced.toggled.connect(lambda _: session.touch())
        self.numbers = {
            name: self._number(*LIMITS[name], decimals, tip, partial(self._set_number, name))
            for name, (_, decimals, tip) in _ADVANCED.items()
        }
        self.defaults = QPushButton("Defaults")
        self.defaults.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.defaults.clicked.connect(
            lambda: self._set_settings("defaults", **dict.fromkeys(LIMITS))
        )

        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Method", self.method)
        form.addRow("Cuts", self.cuts)
        form.addRow("Thickness", self.thickness)
        form.addRow("Radius", self.radius)
        form.addRow("Length", self.length)
        form.addRow(self.advanced)
        for name, (title, _, _) in _ADVANCED.items():
            form.addRow(title, self.numbers[name])
        form.addRow("", self.defaults)

    def refresh(self) -> None:
        structure, document = self._session.structure, self._session.document
        if structure.kind is Kind.TRACK:
            is_whole = structure.keys and not structure.unfilled_gaps()
            self.length.setText(
                f"{structure.length(self._session.grid):.1f} mm" if is_whole else "…"
            )
        regions = {each.label: each.name for each in document.regions}
        chosen = structure.settings, structure.width, structure.cuts
        shown = structure.label, structure.kind, chosen, regions, self.advanced.isChecked()
        # Left alone otherwise, so that arriving results do not disturb typing.
        if shown != self._shown:
            self._shown = shown
            self._show(structure, regions)

    def _show(self, structure: Structure, regions: dict[int, str]) -> None:
        kind, settings = structure.kind, structure.settings
        method, usual = settings.method_for(kind), Settings().method_for(kind)
        offered = [each for each in Method if each is not Method.REGIONS or kind is Kind.REGION]
        _offer(self.method, {m: _METHODS[m] for m in offered}, method, automatic=usual)
        _offer(self.cuts, {None: "Nothing", **regions}, structure.cuts, automatic=None)
        transition = settings.transition(method)
        values = transition.k_d, transition.k_g, transition.radius
        boxes = *self.numbers.values(), self.thickness, self.radius
        for box, value in zip(boxes, (*values, structure.width, structure.width / 2), strict=True):
            with QSignalBlocker(box):
                box.setValue(value)
        is_open = self.advanced.isChecked()
        self.advanced.setIcon(theme.icon("chevron-down" if is_open else "chevron-right"))
        visible: dict[QWidget, bool] = {
            self.cuts: kind is Kind.SHEET,
            self.thickness: kind is Kind.SHEET and not structure.cuts,
            self.radius: kind is Kind.TRACK,
            self.length: kind is Kind.TRACK,
            self.advanced: method is not Method.SHAPE,
        }
        for each in (*self.numbers.values(), self.defaults):
            visible[each] = is_open and method is not Method.SHAPE
        for widget, is_visible in visible.items():
            self._form.setRowVisible(widget, is_visible)

    def _choice(self, tip: str, choose: Callable[[Any], None]) -> QComboBox:
        box = QComboBox()
        box.setToolTip(tip)
        box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.activated.connect(lambda index: choose(box.itemData(index)))
        return box

    def _millimetres(self, name: str, per_width: int) -> QDoubleSpinBox:
        def change(value: float) -> None:
            self._configure(name, width=per_width * value)

        box = self._number(0, MAX_WIDTH_MM / per_width, 1, f"The mask's {name}", change)
        box.setSuffix(" mm")
        box.setSingleStep(0.5)
        box.setSpecialValueText("One voxel")
        return box

    def _number(
        self, low: float, high: float, decimals: int, tip: str, change: Callable[[float], None]
    ) -> QDoubleSpinBox:
        box = QDoubleSpinBox()
        box.setDecimals(decimals)
        box.setRange(low, high)
        box.setSingleStep(10**-decimals)
        box.setToolTip(tip)
        box.setKeyboardTracking(False)
        box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        box.valueChanged.connect(change)
        box.editingFinished.connect(box.clearFocus)  # Gives the keys back to the shortcuts.
        return box

    def _set_number(self, name: str, value: float) -> None:
        self._set_settings(_ADVANCED[name][0].lower(), **{name: value})

    def _set_settings(self, what: str, **changes: Any) -> None:
        self._configure(what, settings=replace(self._session.structure.settings, **changes))

    def _configure(self, what: str, **changes: Any) -> None:
        self._tools.curve.finish()
        self._session.configure(f"set {what}", **changes)


def _offer(box: QComboBox, choices: dict[Any, str], chosen: object, automatic: object) -> None:
    """The `automatic` choice is stored as None, so that it follows what is drawn."""
    box.clear()
    for value, text in choices.items():
        box.addItem(text, None if value == automatic else value)
    box.setCurrentIndex(list(choices).index(chosen) if chosen in choices else 0)
