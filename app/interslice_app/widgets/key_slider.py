"""A slice slider that marks a structure's key slices and filled stretches."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PyQt6.QtWidgets import QAbstractSlider

_INSET = 8
_SNAP_PIXELS = 4


class KeySlider(QAbstractSlider):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.keys: list[int] = []
        self._filled: list[int] = []
        self._colour = QColor()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(0, count - 1)
        self.setFixedHeight(22)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolTip("Slice. Diamonds mark drawn slices; click one to go there.")

    def mark(self, keys: list[int], filled: list[int], colour: str) -> None:
        self.keys, self._filled, self._colour = keys, filled, QColor(colour)
        self.update()

    def x_of(self, value: float) -> float:
        return _INSET + value * self._step

    @property
    def _step(self) -> float:
        return (self.width() - 2 * _INSET) / max(self.maximum(), 1)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        y = self.height() / 2
        with QPainter(self) as painter:
            painter.fillRect(QRectF(_INSET, y - 2, self.width() - 2 * _INSET, 4), QColor("#2f3846"))
            for n in self._filled:
                stretch = QRectF(self.x_of(n - 1), y - 2, 2 * self._step, 4)
                painter.fillRect(stretch, self._colour.darker(170))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("#e4e9f0"))
            painter.drawRoundedRect(QRectF(self.x_of(self.value()) - 3, y - 9, 6, 18), 3, 3)
            painter.setPen(QColor("#151a22"))
            painter.setBrush(self._colour)
            diamond = QPolygonF([QPointF(-5, 0), QPointF(0, -6), QPointF(5, 0), QPointF(0, 6)])
            for n in self.keys:
                painter.drawPolygon(diamond.translated(self.x_of(n), y))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        x = event.position().x()
        nearest = min(self.keys, key=lambda n: abs(self.x_of(n) - x), default=None)
        if nearest is not None and abs(self.x_of(nearest) - x) <= _SNAP_PIXELS:
            self.setValue(nearest)
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self.setValue(round((event.position().x() - _INSET) / self._step))
