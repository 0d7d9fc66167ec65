"""The one dialog for every export: a format, the structures, and that format's options."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from interslice.io.export import ExportOptions
from interslice.io.formats.meshes import Space
from interslice.io.registry import WRITE, Ability, list_formats
from interslice.mesh.mesh import MAX_DECIMATION
from interslice_app.gui import controls, theme
from interslice_app.gui.dialogs import messages
from interslice_app.session.export import ExportRequest
from interslice_app.session.session import Session

FIRST_FORMAT, FIRST_MESH_FORMAT, CONTOUR_FORMAT = "NIfTI labels", "STL mesh", "DICOM RTSTRUCT"
_MAX_ROWS = 12
_IDENTIFIED = "This file carries the patient's name, ID and study, copied from the scan."
_ANONYMOUS = "No name, date or ID is copied from the scan into this file."
_ONLY_PREDICTED = (
    "A structure with one curve is exported as that slice alone.\n"
    "To take its whole predicted shape, cancel and press W."
)
_NEEDS_SERIES = "This format refers to DICOM slices. Open the scan's DICOM series to use it."


class ExportDialog(messages.Dialog):
    """Asks for a format, the structures and that format's options.

    At first all structures are ticked, or `only` the one with that label.
    """

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        chosen_format: str,
        only: int | None,
        on_accept: Callable[[ExportRequest], object],
    ) -> None:
        super().__init__(parent, "Export", "Export…", lambda: on_accept(self._make_request()))
        self._has_series = session.scan.volume.series is not None
        self.format, self.structures, self.space = QComboBox(), QListWidget(), QComboBox()
        self._formats = {known.export_title: known for known in list_formats(WRITE)}
        self.format.addItems(self._formats)
        self.format.setCurrentText(chosen_format)
        self.space.addItems(Space)
        self.space.setToolTip("LPS is what DICOM, 3D Slicer and ITK use. RAS is NIfTI's.")
        self._labels = [structure.label for structure in session.editor.document.saved_structures]
        for structure in session.editor.document.saved_structures:
            item = QListWidgetItem(
                theme.load_icon("circle", structure.colour), structure.name, self.structures
            )
            is_ticked = only in (None, structure.label)
            item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
        rows = min(max(len(self._labels), 3), _MAX_ROWS)
        self.structures.setFixedHeight(rows * max(self.structures.sizeHintForRow(0), 20) + 6)
        self.keys_only = QCheckBox("Only the keys, for interslice fill")
        self.decimate = QSpinBox()
        self.decimate.setRange(0, round(100 * MAX_DECIMATION))
        self.decimate.setSingleStep(10)
        self.decimate.setSuffix("% of the triangles")
        self.description, self.identity = controls.make_label(style="quiet"), controls.make_label()
        self.caution = controls.make_label(_ONLY_PREDICTED, "caution")
        self._lone_keys = {
            structure.label
            for structure in session.editor.document.regions
            if structure.is_lone_key
        }
        self._form = form = QFormLayout()
        form.addRow("Format", self.format)
        form.addRow("", self.description)
        form.addRow("Structures", self.structures)
        form.addRow("", self.caution)
        form.addRow("", self.keys_only)
        form.addRow("Space", self.space)
        form.addRow("Decimate", self.decimate)
        form.addRow(self.identity)
        self.description.setMinimumWidth(420)
        self.lay_out(form)
        self.format.currentTextChanged.connect(self._refresh)
        self.structures.itemChanged.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        chosen = self._formats[self.format.currentText()]
        is_mesh = chosen.can(Ability.WRITE_MESH)
        is_possible = self._has_series or not chosen.dicom_format
        self._form.setRowVisible(self.keys_only, not is_mesh and not chosen.dicom_format)
        self._form.setRowVisible(self.caution, not self._lone_keys.isdisjoint(self._list_ticked()))
        for widget in self.space, self.decimate:
            self._form.setRowVisible(widget, is_mesh)
        self.description.setText(chosen.description)
        statement = _IDENTIFIED if chosen.dicom_format else _ANONYMOUS
        self.identity.setText(statement if is_possible else _NEEDS_SERIES)
        self.identity.setStyleSheet(f"color: {theme.CAUTION}" if chosen.dicom_format else "")
        self.accept_button.setEnabled(is_possible and bool(self._list_ticked()))
        self.adjustSize()

    def _list_ticked(self) -> frozenset[int]:
        items = map(self.structures.item, range(len(self._labels)))
        return frozenset(
            label
            for label, item in zip(self._labels, items, strict=True)
            if item and item.checkState() is Qt.CheckState.Checked
        )

    def _make_request(self) -> ExportRequest:
        chosen, fraction = self._formats[self.format.currentText()], self.decimate.value() / 100
        options = ExportOptions(
            chosen.dicom_format, space=self.space.currentText(), decimate=fraction
        )
        keys_only = self.keys_only.isChecked() and self._form.isRowVisible(self.keys_only)
        return ExportRequest(chosen, self._list_ticked(), options, keys_only)
