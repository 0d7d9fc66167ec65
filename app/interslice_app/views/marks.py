"""Paints a click, in the same way in every view."""

from PyQt6.QtCore import QLineF, QPointF
from PyQt6.QtGui import QColor, QPainter, QPen

from interslice._typing import Point
from interslice_app.views.style import INSIDE_COLOUR, OUTSIDE_COLOUR, SHADOW_COLOUR

MARK_RADIUS = 3.2


def draw_mark(painter: QPainter, screen: Point, is_inside: bool, size: float = MARK_RADIUS) -> None:
    """Draw a dot for a click inside, and a cross for one outside."""
    x, y = screen
    if is_inside:
        painter.setPen(QPen(SHADOW_COLOUR, 1.2))
        painter.setBrush(QColor(INSIDE_COLOUR))
        painter.drawEllipse(QPointF(x, y), size + 0.4, size + 0.4)
        return
    for pen in QPen(SHADOW_COLOUR, 3.6), QPen(QColor(OUTSIDE_COLOUR), 1.8):
        painter.setPen(pen)
        painter.drawLine(QLineF(x - size, y - size, x + size, y + size))
        painter.drawLine(QLineF(x - size, y + size, x + size, y - size))
