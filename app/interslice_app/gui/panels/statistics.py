"""The table of statistics under the views, which follows the work."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QHBoxLayout, QHeaderView, QTreeWidget, QTreeWidgetItem

from interslice.masks.stack import MaskStack
from interslice.measure.statistics import Statistics, measure_structure
from interslice.model.document import Document
from interslice_app.display.number_format import format_number
from interslice_app.display.statistics_table import StatisticsTable
from interslice_app.gui import controls, theme
from interslice_app.jobs import Worker
from interslice_app.session.session import Session

_MOST_ROWS = 6
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_Measured = dict[int, tuple[MaskStack, Statistics]]


class StatisticsPanel(QFrame):
    """It is greyed while its numbers lag an edit."""

    def __init__(self, session: Session, files: Worker, on_export: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._files = session, files
        self._asked_for: Document | None = None
        self._measured: _Measured = {}
        self.setObjectName("statistics")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.table.setHeaderLabels(titles := list(StatisticsTable([]).columns.values()))
        if (header := self.table.header()) and (top := self.table.headerItem()):
            header.setStretchLastSection(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            for column in range(1, len(titles)):
                top.setTextAlignment(column, _RIGHT)
        if bar := self.table.horizontalScrollBar():  # It would cover the last row.
            bar.rangeChanged.connect(self._fit)
        self.export_button = controls.make_button("CSV…", "Export this table", on_export)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 4, 4)
        row.addWidget(self.table, 1)
        row.addWidget(self.export_button, alignment=Qt.AlignmentFlag.AlignTop)
        self._fit()

    def tick(self) -> None:
        document = self._session.editor.document
        self.setVisible(self._session.view.display.table)
        if not self.isHidden() and document is not self._asked_for:
            self._asked_for = document
            self.table.setEnabled(False)
            self.cancel()
            if document.is_complete:
                self._files.call(self, partial(self._measure, document, self._measured), self._show)

    def cancel(self) -> None:
        self._files.cancel(self)

    def _measure(self, document: Document, earlier: _Measured) -> _Measured:
        """For the files thread."""
        measured, volume = {}, self._session.scan.volume
        for each in document.saved_structures:
            masks, known = document.shown_masks(each), earlier.get(each.label)
            if not (known and known[0] == masks and known[1].name == each.name):
                known = masks, measure_structure(each.name, each.label, masks, volume.grid, volume)
            measured[each.label] = known
        return measured

    def _show(self, measured: _Measured) -> None:
        self._measured, scrolled = measured, self.table.verticalScrollBar()
        place = scrolled.value() if scrolled else 0
        self.table.clear()
        rows = StatisticsTable([statistics for _, statistics in measured.values()]).rows
        for label, cells in zip(measured, rows, strict=True):
            item = QTreeWidgetItem(self.table, list(map(format_number, cells)))
            if structure := self._session.editor.document.structures.get(label):
                item.setIcon(0, theme.load_icon("circle", structure.colour))
            for column in range(1, len(cells)):
                item.setTextAlignment(column, _RIGHT)
        self.table.setEnabled(True)
        self._fit()
        if scrolled:
            scrolled.setValue(place)

    def _fit(self) -> None:
        rows, header = min(max(len(self._measured), 2), _MOST_ROWS), self.table.header()
        tall = max(self.table.sizeHintForRow(0), self.fontMetrics().height() + 4)
        bar = self.table.horizontalScrollBar()
        extras = header, bar if bar and bar.maximum() else None
        self.setFixedHeight(sum(e.sizeHint().height() for e in extras if e) + rows * tall + 8)
