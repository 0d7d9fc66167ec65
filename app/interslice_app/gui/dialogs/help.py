"""The sheet of shortcuts, and About."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from interslice_app import log
from interslice_app.gui import controls
from interslice_app.gui.actions.registry import GESTURES, MENUS, first_key
from interslice_app.gui.dialogs import messages

PURPOSE = "Interslice is research software, not a medical device."
_COLUMNS = ("Tools", "Mouse"), ("Edit", "Structure", "Help"), ("View",), ("File",)


class ShortcutSheet(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sections = {
            title[1:]: {e.text.rstrip("…"): first_key(e) for e in commands.values() if e.keys}
            for title, commands in MENUS.items()
        } | {"Mouse": GESTURES}
        page, close = QVBoxLayout(self), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        page.addLayout(columns := QHBoxLayout())
        page.addWidget(close)
        close.rejected.connect(self.reject)
        columns.setSpacing(24)
        for titles in _COLUMNS:
            columns.addLayout(column := QVBoxLayout())
            column.setSpacing(4)
            for title in titles:
                column.addWidget(controls.make_label(title.upper(), "heading"))
                column.addLayout(grid := QGridLayout())
                grid.setHorizontalSpacing(12)
                for row, (text, keys) in enumerate(sections[title].items()):
                    grid.addWidget(controls.make_label(text), row, 0)
                    grid.addWidget(
                        controls.make_label(keys, "quiet"), row, 1, Qt.AlignmentFlag.AlignRight
                    )
                column.addSpacing(12)
            column.addStretch()


def show_about(parent: QWidget) -> None:
    from importlib.metadata import version

    lines = [
        f"Interslice {version('interslice')}",
        f"{PURPOSE} It is not approved for diagnosis or treatment. Check every slice of a result.",
        "It is free software under the GNU General Public License, version 3, with no warranty.",
        f"Faults are logged in {log.log_path()}.",
    ]
    messages.show_information(parent, "About Interslice", lines)
