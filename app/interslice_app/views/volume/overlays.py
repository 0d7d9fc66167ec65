"""Lines and letters painted over the 3D view, which cost no new frame."""

from itertools import combinations, product

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from interslice._typing import Point
from interslice.image.box import Box
from interslice_app.views.style import GUIDE, LETTERING, SHADE
from interslice_app.views.volume.camera import Camera, Orbit

_COMPASS_RADIUS = 38


def get_crosshair_rect(centre: QPointF) -> QRect:
    return QRectF(-12, -12, 24, 24).translated(centre).toAlignedRect()


def get_compass_rect(height: int) -> QRect:
    return QRect(0, height - 2 * _COMPASS_RADIUS, 2 * _COMPASS_RADIUS, 2 * _COMPASS_RADIUS)


class VolumePainter:
    def __init__(self, painter: QPainter, camera: Camera) -> None:
        self._painter, self._camera = painter, camera

    def box(self, sides: Box) -> None:
        corners = np.array(list(product(*((e.start - 0.5, e.stop - 0.5) for e in sides[::-1]))))
        screen = self._camera.project(corners)[0].tolist()
        self._painter.setPen(QPen(QColor(GUIDE), 1, Qt.PenStyle.DotLine))
        for a, b in combinations(range(8), 2):
            if (a ^ b).bit_count() == 1:
                self._painter.drawLine(QLineF(*screen[a], *screen[b]))

    def crosshair(self, centre: QPointF) -> None:
        for pen in QPen(SHADE, 3), QPen(QColor(LETTERING), 1.2):
            self._painter.setPen(pen)
            for way in QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1):
                self._painter.drawLine(centre + way * 4, centre + way * 9)

    def loop(self, points: tuple[Point, ...]) -> None:
        self._painter.setPen(QPen(QColor(GUIDE), 1.5))
        self._painter.setBrush(QColor(255, 233, 168, 45))
        polygon = QPolygonF([QPointF(*each) for each in points])
        self._painter.drawPolygon(polygon, Qt.FillRule.WindingFill)

    def compass(self, orbit: Orbit, height: int) -> None:
        painter, centre = self._painter, QPointF(_COMPASS_RADIUS, height - _COMPASS_RADIUS)
        for letter, (right, up, _) in zip("RAS", orbit.directions().T.tolist(), strict=True):
            toward = QPointF(right, -up)
            painter.setPen(QColor("#66758a"))
            painter.drawLine(centre, centre + toward * 18)
            painter.setPen(QColor(LETTERING))
            box = QRectF(-8, -8, 16, 16).translated(centre + toward * 27)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letter)
