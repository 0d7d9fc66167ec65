"""A slice slider that marks a structure's keys, its ends and the doubt of each filled slice."""

import math

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PyQt6.QtWidgets import QAbstractSlider

from interslice.grid import Axis
from interslice.structures import Structure
from interslice_resources.tables import DOUBT

_INSET = 8
_SNAP_PIXELS = 4
_TRACK_Y = 20
_BAR_PIXELS = 13


class KeySlider(QAbstractSlider):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.keys: list[int] = []
        self._ends: list[int] = []
        self._doubts: dict[int, float] = {}
        self._suggested: int | None = None
        self._colour = QColor()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(0, count - 1)
        self.setFixedHeight(30)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolTip(
            "Diamonds mark drawn slices. Bars show the doubt of filled ones, and the arrow "
            "where another curve would help most."
        )

    def mark(self, structure: Structure, axis: Axis) -> None:
        self.keys = [at.slice for at in structure.curves if at.axis is axis]
        self._ends = [at.slice for at in structure.ends if at.axis is axis]
        self._doubts = {at.slice: f.doubt for at, f in structure.filled.items() if at.axis is axis}
        best = structure.suggestion
        self._suggested = best.slice if best and best.axis is axis else None
        self._colour = QColor(structure.colour)
        self.update()

    def x_of(self, value: float) -> float:
        return _INSET + value * self._step

    @property
    def _step(self) -> float:
        return (self.width() - 2 * _INSET) / max(self.maximum(), 1)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        y = _TRACK_Y
        with QPainter(self) as painter:
            painter.fillRect(QRectF(_INSET, y - 2, self.width() - 2 * _INSET, 4), QColor("#2f3846"))
            colours = _colours_of(list(self._doubts.values()))
            for (n, doubt), colour in zip(self._doubts.items(), colours, strict=True):
                stretch = QRectF(self.x_of(n - 1), y - 2, 2 * self._step, 4)
                painter.fillRect(stretch, self._colour.darker(170))
                tall = _BAR_PIXELS * math.sqrt(min(doubt / DOUBT[-1][0], 1))
                bar = QRectF(self.x_of(n - 0.5), y - 3 - tall, max(self._step, 1), tall)
                painter.fillRect(bar, colour)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("#e4e9f0"))
            painter.drawRoundedRect(QRectF(self.x_of(self.value()) - 3, y - 9, 6, 18), 3, 3)
            painter.setPen(QColor("#151a22"))
            painter.setBrush(self._colour)
            diamond = QPolygonF([QPointF(-5, 0), QPointF(0, -6), QPointF(5, 0), QPointF(0, 6)])
            for n in self.keys:
                painter.drawPolygon(diamond.translated(self.x_of(n), y))
            for n in self._ends:
                painter.drawRect(QRectF(self.x_of(n) - 2, y - 7, 4, 14))
            if self._suggested is not None:
                painter.setBrush(QColor("white"))
                arrow = QPolygonF([QPointF(-5, 0), QPointF(5, 0), QPointF(0, 7)])
                painter.drawPolygon(arrow.translated(self.x_of(self._suggested), 0))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        x = event.position().x()
        nearest = min(self.keys + self._ends, key=lambda n: abs(self.x_of(n) - x), default=None)
        if nearest is not None and abs(self.x_of(nearest) - x) <= _SNAP_PIXELS:
            self.setValue(nearest)
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self.setValue(round((event.position().x() - _INSET) / self._step))


def _colours_of(doubts: list[float]) -> list[QColor]:
    stops, *channels = zip(*DOUBT, strict=True)
    rows = np.column_stack([np.interp(doubts, stops, each) for each in channels])
    return [QColor(*row) for row in rows.round().astype(int).tolist()]
