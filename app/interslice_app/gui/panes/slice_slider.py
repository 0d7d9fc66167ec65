"""The slider under each slice view."""

import math
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QPolygonF
from PyQt6.QtWidgets import QAbstractSlider

from interslice.image.grid import Axis
from interslice.model.structure import Structure
from interslice_resources.tables import DOUBT_COLOUR_MAP

_INSET = 8
_SNAP_PIXELS = 4
_TRACK_Y = 20
_BAR_PIXELS = 13
_DIAMOND = QPolygonF([QPointF(-5, 0), QPointF(0, -6), QPointF(5, 0), QPointF(0, 6)])
_ARROW = QPolygonF([QPointF(-5, 0), QPointF(5, 0), QPointF(0, 7)])


class _Marks(NamedTuple):
    """What the slider shows of a structure, by slice number."""

    keys: list[int]
    ends: list[int]
    doubts: dict[int, float]
    suggested: int | None
    colour: str


class SliceSlider(QAbstractSlider):
    """Changes slice, and marks a structure's keys, its ends and the doubt of each filled slice."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self._marked: Structure | None = None
        self._marks = _Marks([], [], {}, None, "")
        self._track: QPixmap | None = None
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(0, count - 1)
        self.setFixedHeight(30)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolTip(
            "Diamonds mark drawn slices. Bars show the doubt of filled ones, and the arrow "
            "where another curve would help most."
        )

    def mark(self, structure: Structure, axis: Axis) -> None:
        """Show the marks of a structure along one axis."""
        if structure is self._marked:
            return
        self._marked, best = structure, structure.suggestion
        marks = _Marks(
            [plane.slice for plane in structure.curves if plane.axis is axis],
            [plane.slice for plane in structure.ends if plane.axis is axis],
            {
                plane.slice: filled.doubt
                for plane, filled in structure.filled.items()
                if plane.axis is axis
            },
            best.slice if best and best.axis is axis else None,
            structure.colour,
        )
        if marks != self._marks:
            self._marks, self._track = marks, None
            self.update()

    @property
    def keys(self) -> list[int]:
        return self._marks.keys

    def slice_to_x(self, value: float) -> float:
        return _INSET + value * self._step

    @property
    def _step(self) -> float:
        return (self.width() - 2 * _INSET) / max(self.maximum(), 1)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        y, marks, ratio = _TRACK_Y, self._marks, self.devicePixelRatioF()
        if not self._track or self._track.size() != self.size() * ratio:
            self._track = self._paint_track(ratio)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._track)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("#e4e9f0"))
            painter.drawRoundedRect(QRectF(self.slice_to_x(self.value()) - 3, y - 9, 6, 18), 3, 3)
            painter.setPen(QColor("#151a22"))
            painter.setBrush(QColor(marks.colour))
            for index in marks.keys:
                painter.drawPolygon(_DIAMOND.translated(self.slice_to_x(index), y))
            for index in marks.ends:
                painter.drawRect(QRectF(self.slice_to_x(index) - 2, y - 7, 4, 14))
            if marks.suggested is not None:
                painter.setBrush(QColor("white"))
                painter.drawPolygon(_ARROW.translated(self.slice_to_x(marks.suggested), 0))

    def _paint_track(self, ratio: float) -> QPixmap:
        """Return the track with its bars of doubt, which is too slow to paint for each scroll."""
        track = QPixmap(self.size() * ratio)
        y = _TRACK_Y
        step = self._step
        doubts = self._marks.doubts
        track.setDevicePixelRatio(ratio)
        track.fill(Qt.GlobalColor.transparent)
        shade = QColor(self._marks.colour).darker(170)
        with QPainter(track) as painter:
            painter.fillRect(QRectF(_INSET, y - 2, self.width() - 2 * _INSET, 4), QColor("#2f3846"))
            for (index, doubt), colour in zip(
                doubts.items(), _colour_doubts([*doubts.values()]), strict=True
            ):
                x = _INSET + index * step
                height = _BAR_PIXELS * math.sqrt(min(doubt / DOUBT_COLOUR_MAP[-1][0], 1))
                painter.fillRect(QRectF(x - step, y - 2, 2 * step, 4), shade)
                painter.fillRect(QRectF(x - step / 2, y - 3 - height, max(step, 1), height), colour)
        return track

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Go to the slice under the mouse, or to a key or an end that is close to it."""
        assert event
        x = event.position().x()
        nearest = min(
            self.keys + self._marks.ends,
            key=lambda index: abs(self.slice_to_x(index) - x),
            default=None,
        )
        if nearest is not None and abs(self.slice_to_x(nearest) - x) <= _SNAP_PIXELS:
            self.setValue(nearest)
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self.setValue(round((event.position().x() - _INSET) / self._step))


def _colour_doubts(doubts: list[float]) -> list[QColor]:
    stops, *channels = zip(*DOUBT_COLOUR_MAP, strict=True)
    rows = np.column_stack([np.interp(doubts, stops, channel) for channel in channels])
    return [QColor(*row) for row in rows.round().astype(int).tolist()]
