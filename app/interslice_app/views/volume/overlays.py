"""Lines and letters painted over the 3D view, which cost no new frame."""

from collections.abc import Iterable
from itertools import combinations, product

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from interslice._typing import Point, Voxel
from interslice.image.box import Box
from interslice_app.views.marks import draw_mark
from interslice_app.views.style import GUIDE_COLOUR, SHADOW_COLOUR, TEXT_COLOUR
from interslice_app.views.volume.camera import Camera, Orbit

_COMPASS_RADIUS = 38


def get_crosshair_rect(centre: QPointF) -> QRect:
    return QRectF(-12, -12, 24, 24).translated(centre).toAlignedRect()


def get_compass_rect(height: int) -> QRect:
    return QRect(0, height - 2 * _COMPASS_RADIUS, 2 * _COMPASS_RADIUS, 2 * _COMPASS_RADIUS)


class VolumePainter:
    """Paints the crop box, the crosshair, clicks, a lasso and the compass over a frame."""

    def __init__(self, painter: QPainter, camera: Camera) -> None:
        self._painter, self._camera = painter, camera

    def draw_box(self, sides: Box) -> None:
        corners = np.array(
            list(product(*((side.start - 0.5, side.stop - 0.5) for side in sides[::-1])))
        )
        screen = self._camera.project(corners)[0].tolist()
        self._painter.setPen(QPen(QColor(GUIDE_COLOUR), 1, Qt.PenStyle.DotLine))
        # Two corners share an edge if their indices differ in one bit.
        for a, b in combinations(range(8), 2):
            if (a ^ b).bit_count() == 1:
                self._painter.drawLine(QLineF(*screen[a], *screen[b]))

    def draw_crosshair(self, centre: QPointF) -> None:
        for pen in QPen(SHADOW_COLOUR, 3), QPen(QColor(TEXT_COLOUR), 1.2):
            self._painter.setPen(pen)
            for direction in QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1):
                self._painter.drawLine(centre + direction * 4, centre + direction * 9)

    def draw_marks(self, marks: Iterable[tuple[Voxel, bool]]) -> None:
        for voxel, is_inside in marks:
            x, y = self._camera.project(np.array([voxel], float))[0][0].tolist()
            draw_mark(self._painter, (x, y), is_inside)

    def draw_lasso(self, points: tuple[Point, ...]) -> None:
        self._painter.setPen(QPen(QColor(GUIDE_COLOUR), 1.5))
        self._painter.setBrush(QColor(255, 233, 168, 45))
        polygon = QPolygonF([QPointF(*point) for point in points])
        self._painter.drawPolygon(polygon, Qt.FillRule.WindingFill)

    def draw_compass(self, orbit: Orbit, height: int) -> None:
        painter, centre = self._painter, QPointF(_COMPASS_RADIUS, height - _COMPASS_RADIUS)
        for letter, (right, up, _) in zip("RAS", orbit.get_directions().T.tolist(), strict=True):
            toward = QPointF(right, -up)
            painter.setPen(QColor("#66758a"))
            painter.drawLine(centre, centre + toward * 18)
            painter.setPen(QColor(TEXT_COLOUR))
            box = QRectF(-8, -8, 16, 16).translated(centre + toward * 27)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letter)
