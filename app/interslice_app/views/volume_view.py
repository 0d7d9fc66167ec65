"""The 3D view. Meshes and frames are made on a thread of its own, so a slow one stalls nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PyQt6.QtWidgets import QWidget

from interslice.mesh.surface import Surface, surface_of
from interslice.planes import Masks
from interslice.structures import Document
from interslice_app.jobs import Worker
from interslice_app.session.state import Session
from interslice_app.views.rates import WHEEL_NOTCH, ZOOM_PER_NOTCH, ZOOM_PER_PIXEL
from interslice_app.views.volume_scene import Orbit, Shot, VolumeScene

_DEGREES_PER_PIXEL = 0.5
_COARSE = 0.5
_Meshes = dict[int, tuple[Masks, Surface]]


class VolumeView(QWidget):
    def __init__(self, session: Session, on_error: Callable[[Exception], object]) -> None:
        super().__init__()
        self._session = session
        self.worker = Worker("3D view", on_error, on_exit=self._close_scene)
        self.orbit = Orbit()
        self.frame = QImage()
        self._scene: VolumeScene | None = None
        self._meshes: _Meshes = {}
        self._document: Document | None = None
        self._structures: dict[int, tuple[Masks, str]] = {}
        self._asked_for: object = None
        self._shows_volume = True
        self._dragged_from: QPointF | None = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setMinimumSize(120, 90)

    def fit(self) -> None:
        self.orbit = Orbit()

    def show_volume(self, shown: bool) -> None:
        self._shows_volume = shown

    def tick(self) -> None:
        """Ask for a frame when the last has arrived and something has changed since."""
        self.worker.drain()
        if not self.worker.is_idle or not self.isVisible():
            return
        scale = _COARSE if self._dragged_from is not None else self.devicePixelRatioF()
        size = round(self.width() * scale), round(self.height() * scale)
        if self._document is not self._session.document:
            self._document = self._session.document
            self._structures = {s.label: (s.masks, s.colour) for s in self._document.drawn}
        structures = self._structures
        wanted = size, self.orbit, structures, self._shows_volume
        if wanted != self._asked_for:
            self._asked_for = wanted
            shot = Shot(size, self.orbit, (), self._shows_volume)
            self.worker.call("frame", partial(self._render, shot, structures), self._show)

    def _render(self, shot: Shot, structures: dict[int, tuple[Masks, str]]) -> QImage:
        """For the view's own thread only, like `_scene` and `_meshes`."""
        self._scene = self._scene or VolumeScene(self._session.scan)
        kept, self._meshes = self._meshes, {}
        for label, (masks, _) in structures.items():
            is_current = label in kept and kept[label][0] == masks
            surface = kept[label][1] if is_current else surface_of(masks, self._session.grid)
            self._meshes[label] = masks, surface
        surfaces = tuple((self._meshes[n][1], colour) for n, (_, colour) in structures.items())
        return self._scene.render(shot._replace(surfaces=surfaces))

    def _close_scene(self) -> None:
        if self._scene:
            self._scene.close()
        self._scene = None

    def _show(self, frame: QImage) -> None:
        self.frame = frame
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("black"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.frame.isNull():
                size = self.frame.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
                place = QRectF(QPointF(), size.toSizeF())
                place.moveCenter(QRectF(self.rect()).center())
                painter.drawImage(place, self.frame)
            if self._session.grid.is_oriented:
                self._paint_compass(painter)

    def _paint_compass(self, painter: QPainter) -> None:
        centre = QPointF(38, self.height() - 38)
        for letter, (right, up, _) in zip("RAS", self.orbit.directions().T.tolist(), strict=True):
            toward = QPointF(right, -up)
            painter.setPen(QColor("#66758a"))
            painter.drawLine(centre, centre + toward * 18)
            painter.setPen(QColor("#c9d3e0"))
            box = QRectF(-8, -8, 16, 16).translated(centre + toward * 27)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letter)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self._dragged_from = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._dragged_from = None

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is None or self._dragged_from is None:
            return
        moved, self._dragged_from = event.position() - self._dragged_from, event.position()
        orbit = self.orbit
        if event.buttons() & Qt.MouseButton.RightButton:
            self._zoom(ZOOM_PER_PIXEL ** -moved.y())
        elif event.buttons() & Qt.MouseButton.MiddleButton:
            right, up, _ = orbit.directions()
            shift = (up * moved.y() - right * moved.x()) / (self.height() * orbit.zoom)
            self.orbit = replace(orbit, pan=tuple((orbit.pan + shift).tolist()))
        else:
            tilt = float(np.clip(orbit.elevation + moved.y() * _DEGREES_PER_PIXEL, -90, 90))
            turn = orbit.azimuth + moved.x() * _DEGREES_PER_PIXEL
            self.orbit = replace(orbit, azimuth=turn, elevation=tilt)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        self._zoom(ZOOM_PER_NOTCH ** (event.angleDelta().y() / WHEEL_NOTCH))

    def _zoom(self, factor: float) -> None:
        self.orbit = replace(self.orbit, zoom=float(np.clip(self.orbit.zoom * factor, 0.4, 30)))
