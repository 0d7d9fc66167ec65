"""Asks for the details of an operation on the selected structure."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from interslice.masks import morphology
from interslice.masks.stack import MaskStack
from interslice_app.gui import controls, theme
from interslice_app.gui.actions.registry import COMMANDS
from interslice_app.gui.dialogs import messages
from interslice_app.session.operation_queue import Operation
from interslice_app.session.session import Session

COMBINATIONS = {"union": "Add", "subtract": "Take out", "intersect": "Keep what is in"}
OPERATIONS = "margin", "smooth", "holes", "sift", *COMBINATIONS
_WAYS = {
    "holes": ("Closed cavities", "All that is enclosed on each slice"),
    "sift": ("The largest island", "Islands of at least this volume"),
}
# The row's title, the unit, the least, the most and the usual.
_AMOUNTS = {
    "margin": ("Grow by", " mm", -morphology.MAX_MARGIN_MM, morphology.MAX_MARGIN_MM, 5),
    "smooth": ("Over", " mm", 0, morphology.MAX_SMOOTHING_MM, 4),
    "sift": ("Volume", " mL", 0, 1e5, 0.1),
}
_ABOUT = {
    "margin": "A negative margin shrinks it.",
    "smooth": "Details smaller than this go, and the volume stays about the same.",
    "holes": "The slices are those of the active view.",
    "sift": "The tool Islands (I) keeps or removes one by a click.",
}


class OperationDialog(messages.Dialog):
    def __init__(self, parent: QWidget, session: Session, name: str) -> None:
        title = COMMANDS[name].text.rstrip("…")
        super().__init__(
            parent, title, "Apply", lambda: session.operations.submit(self._operation())
        )
        self._session, self._name, self._action = session, name, title.lower()
        self._structure = structure = session.editor.structure
        self.amount, self.way = controls.PreciseSpinBox(), QComboBox()
        self.is_new, self.new_name = QCheckBox("As a new structure"), QLineEdit()
        form = QFormLayout()
        form.addRow("Structure", controls.make_label(structure.name[:60]))
        self._others = [each for each in session.editor.document.drawn if each is not structure]
        if name in COMBINATIONS:
            for each in self._others:
                self.way.addItem(theme.load_icon("circle", each.colour), each.name[:60])
            form.addRow(COMBINATIONS[name], self.way)
        elif name in _WAYS:
            self.way.addItems(_WAYS[name])
            form.addRow("Fill" if name == "holes" else "Keep", self.way)
        if name in _AMOUNTS:
            row, unit, minimum, maximum, default = _AMOUNTS[name]
            self.amount.setRange(minimum, maximum)
            self.amount.setValue(default)
            self.amount.setSuffix(unit)
            form.addRow(row, self.amount)
        if name in _ABOUT:
            form.addRow(controls.make_label(_ABOUT[name], "quiet"))
        form.addRow(self.is_new, self.new_name)
        self._warning = controls.make_label(style="quiet")
        form.addRow(self._warning)
        self.new_name.setMinimumWidth(220)
        self.is_new.setChecked(name == "margin" or structure.is_locked)
        self.lay_out(form)
        for signal in self.is_new.toggled, self.amount.valueChanged, self.way.currentIndexChanged:
            signal.connect(self._refresh)
        self._refresh()
        if name in ("margin", "smooth"):
            self.amount.setFocus()
            self.amount.selectAll()

    def _refresh(self) -> None:
        is_new = self.is_new.isChecked()
        self.amount.setEnabled(self._name != "sift" or self.way.currentIndex() == 1)
        self.new_name.setEnabled(is_new)
        self._warning.setText(
            "Its curves will become voxels." * (bool(self._structure.curves) and not is_new)
        )
        if not self.new_name.isModified():
            self.new_name.setText(self._suggested_name())

    def _suggested_name(self) -> str:
        suffixes = {
            "margin": f"{self.amount.value():+g} mm",
            "smooth": "smoothed",
            "holes": "filled",
            "sift": "cleaned",
            "union": f"and {self.way.currentText()}",
            "subtract": f"without {self.way.currentText()}",
            "intersect": f"within {self.way.currentText()}",
        }
        return f"{self._structure.name} {suffixes[self._name]}"

    def _operation(self) -> Operation:
        grid, amount, way = self._session.grid, self.amount.value(), self.way.currentIndex()
        sized = partial(morphology.remove_small_islands, millilitres=amount, grid=grid)
        applications: dict[str, Callable[..., MaskStack]] = {
            "margin": partial(morphology.add_margin, millimetres=amount, grid=grid),
            "smooth": partial(morphology.smooth_mask, millimetres=amount, grid=grid),
            "holes": partial(morphology.fill_holes, axis=self._session.view.axis if way else None),
            "sift": sized if way else morphology.keep_largest_island,
            "union": morphology.boolean_union,
            "subtract": partial(morphology.boolean_difference, grid=grid),
            "intersect": partial(morphology.boolean_intersection, grid=grid),
        }
        others = [self._others[way].label] if self._name in COMBINATIONS else []
        name = self.new_name.text().strip() or self._suggested_name()
        labels = (self._structure.label, *others)
        new_name = name if self.is_new.isChecked() else None
        return Operation(self._action, labels, applications[self._name], new_name)
