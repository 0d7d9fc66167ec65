"""Lines and letters painted over a slice."""

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from interslice.curves import Curve, Kind
from interslice.grid import Doubles
from interslice_app.tools.curve import Draft
from interslice_app.views.viewport import Viewport

_PREDICTED = "#ffe9a8"
_CROSSHAIR = QColor(120, 190, 255, 120)
_CROSSHAIR_GAP = 10
_HANDLE_RADIUS = 2.6
_POINT_RADIUS = 6


class Annotator:
    def __init__(self, painter: QPainter, viewport: Viewport) -> None:
        self._painter, self._viewport = painter, viewport
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def outlines(self, lines: list[Doubles], colour: str) -> None:
        for line in lines:
            self._line(line, QPen(QColor(colour), 1))

    def filled_line(self, line: Doubles, colour: str) -> None:
        self._line(line, QPen(QColor(colour), 1.3), closed=False)

    def predicted(self, lines: list[Doubles]) -> None:
        for line in lines:
            self._line(line, QPen(QColor(0, 0, 0, 130), 2))
            self._line(line, QPen(QColor(_PREDICTED), 1.6, Qt.PenStyle.DashLine))

    def curve(self, curve: Curve, colour: str, editable: bool) -> None:
        self._line(curve.outline, QPen(QColor(colour), 2), curve.closed)
        if editable:
            self.handles(np.array(curve.points), colour)

    def draft(self, draft: Draft, colour: str) -> None:
        points, pen = np.array(draft.points), QPen(QColor(colour), 2)
        if not draft.by_clicks:
            self._line(points[-1:] if draft.kind is Kind.TRACK else points, pen, closed=False)
            return
        curve = draft.curve()
        self.curve(curve, colour, editable=True)
        self.handles(points[:1] if curve.closed else points[-1:], colour, emphasis=2)

    def handles(self, points: Doubles, colour: str, emphasis: float = 1) -> None:
        self._painter.setPen(QPen(QColor(colour).darker(250), 1))
        self._painter.setBrush(QColor("white"))
        radius = emphasis * _HANDLE_RADIUS
        for x, y in self._viewport.to_screen(points).tolist():
            self._painter.drawEllipse(QPointF(x, y), radius, radius)

    def box(self, x: slice, y: slice, is_on_slice: bool) -> None:
        corners = (x.start, y.start), (x.stop, y.start), (x.stop, y.stop), (x.start, y.stop)
        style = Qt.PenStyle.SolidLine if is_on_slice else Qt.PenStyle.DotLine
        self._line(np.array(corners) - 0.5, QPen(QColor(_PREDICTED), 1.3, style))

    def crosshair(self, point: tuple[int, int]) -> None:
        x, y = (np.floor(self._viewport.to_screen(point)) + 0.5).tolist()
        (width, height), gap = self._viewport.size, _CROSSHAIR_GAP
        self._painter.setPen(QPen(_CROSSHAIR, 1))
        for line in [(0, y, x - gap, y), (x + gap, y, width, y)]:
            self._painter.drawLine(QLineF(*line))
        for line in [(x, 0, x, y - gap), (x, y + gap, x, height)]:
            self._painter.drawLine(QLineF(*line))

    def letters(self, letters: str) -> None:
        """Name the directions at the left, right, top and bottom."""
        width, height = self._viewport.size
        centres = (
            (12, height / 2),
            (width - 12, height / 2),
            (width / 2, 12),
            (width / 2, height - 12),
        )
        for letter, (x, y) in zip(letters, centres, strict=True):
            box = QRectF(x - 9, y - 9, 18, 18)
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(QColor(0, 0, 0, 190))
            self._painter.drawRoundedRect(box, 4, 4)
            self._painter.setPen(QColor("#c9d3e0"))
            self._painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letter)

    def _line(self, points: Doubles, pen: QPen, closed: bool = True) -> None:
        polygon = QPolygonF([QPointF(x, y) for x, y in self._viewport.to_screen(points).tolist()])
        self._painter.setPen(pen)
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        if len(points) == 1:
            self._painter.drawEllipse(polygon.first(), _POINT_RADIUS, _POINT_RADIUS)
        elif closed:
            self._painter.drawPolygon(polygon)
        else:
            self._painter.drawPolyline(polygon)
