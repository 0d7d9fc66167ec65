"""The dark look, and its icons."""

import qtawesome
from PyQt6.QtGui import QColor, QIcon, QPalette
from PyQt6.QtWidgets import QApplication

from interslice_resources import FOLDER

ACCENT, CAUTION = "#4cb8ff", "#f0be50"
_TEXT, QUIET, FAINT = "#e4e9f0", "#8d99aa", "#5c6878"


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    palette, role = QPalette(QColor("#2a3341"), QColor("#151a22")), QPalette.ColorRole
    for each in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(each, QColor(_TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(FAINT))
    palette.setColor(role.Base, QColor("#11151c"))
    palette.setColor(role.AlternateBase, QColor("#1b212b"))
    palette.setColor(role.Highlight, QColor("#24476b"))
    application.setPalette(palette)
    application.setStyleSheet((FOLDER / "style.qss").read_text("utf-8"))
    application.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))


def load_icon(name: str, colour: str = _TEXT) -> QIcon:
    made: QIcon = qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=FAINT)
    return made
