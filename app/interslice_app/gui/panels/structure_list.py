"""The list of structures, with each one's eye, colour, name, volume and padlock."""

import html
from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QModelIndex, QSignalBlocker, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QResizeEvent
from PyQt6.QtWidgets import QColorDialog, QHeaderView, QTreeWidget, QTreeWidgetItem

from interslice.amounts import format_volume
from interslice.masks.stack import count_voxels
from interslice.model.structure import Structure
from interslice_app.gui import theme
from interslice_app.session import edit_structures
from interslice_app.session.session import Session
from interslice_app.tools.toolbox import Toolbox

EYE, COLOUR, NAME, VOLUME, LOCK = range(5)
_LABEL = Qt.ItemDataRole.UserRole
_ICON_COLUMN = 22
_TIPS = {
    EYE: "Show or hide it",
    COLOUR: "Change its colour",
    LOCK: "Lock its voxels against every edit",
}


class StructureList(QTreeWidget):
    """Shows a row for each structure, in which it can be selected, renamed, hidden or locked."""

    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session, self._tools = session, tools
        self._labels: list[int] = []
        self._appearances: dict[int, object] = {}
        self._counted: dict[int, object] = {}
        self.setColumnCount(5)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Or the arrow keys would leave the slices.
        self.setMinimumHeight(64)
        if header := self.header():
            header.setStretchLastSection(False)
            header.setMinimumSectionSize(_ICON_COLUMN)
            header.setDefaultSectionSize(_ICON_COLUMN)
            header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
            header.setSectionResizeMode(VOLUME, QHeaderView.ResizeMode.ResizeToContents)
        self._buttons: dict[int, Callable[[int], object]] = {
            EYE: partial(edit_structures.toggle_visible, session),
            COLOUR: self._ask_for_colour,
            LOCK: partial(edit_structures.toggle_lock, session),
        }
        self.currentItemChanged.connect(self._select)
        self.itemDoubleClicked.connect(lambda item: self.editItem(item, NAME))
        self.itemChanged.connect(self._rename)

    def refresh(self) -> None:
        structures = self._session.editor.document.structures
        with QSignalBlocker(self):
            if list(structures) != self._labels:
                self._labels, self._appearances, self._counted = list(structures), {}, {}
                self.clear()
                for label in structures:
                    self._add_row(label)
            for row, structure in enumerate(structures.values()):
                if item := self.topLevelItem(row):
                    self._show_appearance(item, structure)
                    self._show_volume(item, structure)
            selected = self.topLevelItem(self._labels.index(self._session.editor.structure.label))
            if selected is not self.currentItem():
                self.setCurrentItem(selected)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.scrollToItem(self.currentItem())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not self._press_button(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if not self._press_button(event):
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        """Ignore it, so that a hand that slips on an eye or a padlock does not select its row."""

    def _press_button(self, event: QMouseEvent | None) -> bool:
        """Work the icon under the mouse, if any, without changing the selection."""
        index = self.indexAt(event.position().toPoint()) if event else QModelIndex()
        if callback := self._buttons.get(index.column()):
            self._tools.finish()
            if (label := self._labels[index.row()]) in self._session.editor.document.structures:
                callback(label)
        return callback is not None

    def _add_row(self, label: int) -> None:
        item = QTreeWidgetItem(self)
        item.setData(NAME, _LABEL, label)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setForeground(VOLUME, QColor(theme.QUIET))
        item.setTextAlignment(VOLUME, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for column, tip in _TIPS.items():
            item.setToolTip(column, tip)

    def _show_appearance(self, item: QTreeWidgetItem, structure: Structure) -> None:
        appearance = name, colour, is_visible, is_locked = (
            structure.name,
            structure.colour,
            structure.is_visible,
            structure.is_locked,
        )
        if self._appearances.get(structure.label) != appearance:
            self._appearances[structure.label] = appearance
            item.setText(NAME, name)
            item.setToolTip(NAME, f"<qt>{html.escape(name)}<br>Double-click to rename it</qt>")
            item.setIcon(COLOUR, theme.load_icon("circle", colour))
            eye = ("eye-outline",) if is_visible else ("eye-off-outline", theme.FAINT)
            lock = ("lock", theme.CAUTION) if is_locked else ("lock-open-variant", theme.FAINT)
            item.setIcon(EYE, theme.load_icon(*eye))
            item.setIcon(LOCK, theme.load_icon(*lock))

    def _show_volume(self, item: QTreeWidgetItem, structure: Structure) -> None:
        """Show the volume. It is counted again only if the voxels have changed."""
        document = self._session.editor.document
        counted = (
            structure,
            document.mask_cache.get(structure.label),
            document.is_uncut_region(structure),
        )
        if self._counted.get(structure.label) != counted:
            self._counted[structure.label] = counted
            mask = None if structure.unfilled_gaps() else document.structure_mask(structure)
            amount = mask and format_volume(
                self._session.grid.millilitres(count_voxels(mask.masks))
            )
            item.setText(VOLUME, "" if structure.is_empty else amount or "… mL")

    def _ask_for_colour(self, label: int) -> None:
        dialog = QColorDialog(QColor(self._session.editor.document.structures[label].colour), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(
            lambda new: edit_structures.recolour(self._session, label, new.name())
        )
        dialog.open()

    def _select(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._tools.finish()
            self._session.editor.select(item.data(NAME, _LABEL))

    def _rename(self, item: QTreeWidgetItem) -> None:
        self._appearances = {}  # Show the old name again if the new one is turned down.
        edit_structures.rename(self._session, item.data(NAME, _LABEL), item.text(NAME))
