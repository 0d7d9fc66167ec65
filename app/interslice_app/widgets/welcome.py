"""What the window shows before a scan is open."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QApplication, QLabel, QPushButton, QVBoxLayout, QWidget

from interslice_app.widgets import theme


class Welcome(QWidget):
    def __init__(self, actions: list[QAction]) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(QApplication.windowIcon().pixmap(112, 112))
        column = QVBoxLayout(self)
        column.addStretch(2)
        tagline = theme.label("Draw on two slices, and get the structure between them.", "quiet")
        for widget in (logo, theme.label("Interslice", "title"), tagline):
            column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addSpacing(20)
        for action in actions:
            button = QPushButton(action.icon(), action.text())
            button.setToolTip(action.toolTip())
            button.setFixedSize(260, 36)
            button.clicked.connect(action.trigger)
            column.addWidget(button, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addSpacing(8)
        drop = theme.label("Or drop files or a folder here.", "quiet")
        column.addWidget(drop, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch(3)
