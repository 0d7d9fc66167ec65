"""Labels and inputs. None keeps the focus, so the keys go on working as shortcuts."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from interslice_app.gui import theme


def make_button(text: str, tip: str, on_click: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setMinimumWidth(56)
    made.clicked.connect(lambda: on_click())
    return made


def make_combo_box(tip: str, choose: Callable[[Any], None]) -> QComboBox:
    box = QComboBox()
    box.setToolTip(tip)
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.activated.connect(lambda index: choose(box.itemData(index)))
    return box


def set_choices(
    box: QComboBox, choices: dict[Any, str], chosen: object, automatic: object = None
) -> None:
    """The `automatic` choice is stored as None, so that it follows what is drawn."""
    box.clear()
    for value, text in choices.items():
        box.addItem(text, None if value == automatic else value)
    box.setCurrentIndex(list(choices).index(chosen) if chosen in choices else 0)


class PreciseSpinBox(QDoubleSpinBox):
    """Takes nanometres, and shows no idle zeros."""

    def __init__(self) -> None:
        super().__init__()
        self.setDecimals(7)

    def textFromValue(self, value: float) -> str:
        return super().textFromValue(value).rstrip("0").removesuffix(self.locale().decimalPoint())


def make_spin_box(
    low: float, high: float, decimals: int | None, tip: str, change: Callable[[float], None]
) -> QDoubleSpinBox:
    """With no `decimals`, it shows as many as are typed."""
    box = PreciseSpinBox() if decimals is None else QDoubleSpinBox()
    if decimals is not None:
        box.setDecimals(decimals)
        box.setSingleStep(10**-decimals)
    box.setRange(low, high)
    box.setToolTip(tip)
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    box.setMinimumWidth(60)
    box.valueChanged.connect(change)
    box.editingFinished.connect(box.clearFocus)
    return box


def set_value(box: QDoubleSpinBox, value: float, decimals: int | None = None) -> None:
    with QSignalBlocker(box):
        if decimals is not None:
            box.setDecimals(decimals)
        box.setValue(value)


def make_slider(tip: str, steps: int, change: Callable[[int], object]) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(0, steps)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setToolTip(tip)
    made.valueChanged.connect(change)
    return made


def make_row(*widgets: QWidget) -> QHBoxLayout:
    made = QHBoxLayout()
    made.setSpacing(4)
    for each in widgets:
        made.addWidget(each)
    return made


def make_disclosure(text: str, on_toggle: Callable[[], object]) -> QToolButton:
    def toggle(is_open: bool) -> None:
        made.setIcon(theme.load_icon("chevron-down" if is_open else "chevron-right"))
        on_toggle()

    made = QToolButton()
    made.setText(text)
    made.setIcon(theme.load_icon("chevron-right"))
    made.setCheckable(True)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.toggled.connect(toggle)
    return made


def make_scroll_area(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    content.setAutoFillBackground(False)
    return area


def make_label(text: str = "", style: str = "") -> QLabel:
    """A label that never reads its text as markup."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setObjectName(style)
    return made


def make_icon_button(name: str, tip: str, on_click: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setIcon(theme.load_icon(name))
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(lambda: on_click())
    return button
