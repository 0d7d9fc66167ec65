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

from interslice_app.jobs import Worker
from interslice_app.session.state import Session
from interslice_app.views.models import Model, Subject
from interslice_app.views.rates import WHEEL_NOTCH, ZOOM_PER_NOTCH, ZOOM_PER_PIXEL
from interslice_app.views.volume_scene import Orbit, Shot, VolumeScene

_DEGREES_PER_PIXEL = 0.5
_COARSE = 0.5


class VolumeView(QWidget):
    def __init__(self, session: Session, on_error: Callable[[Exception], object]) -> None:
        super().__init__()
        self._session = session
        self.worker = Worker("3D view", on_error, on_exit=self._close_scene)
        self.orbit = Orbit()
        self.frame = QImage()
        self._scene: VolumeScene | None = None
        self._models: list[tuple[Subject, Model]] = []
        self._work: object = None
        self._subjects: list[Subject] = []
        self._asked_for: object = None
        self.shows_volume, self.shows_paths = True, False
        self._dragged_from: QPointF | None = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setMinimumSize(120, 90)

    def fit(self) -> None:
        self.orbit = Orbit()

    def tick(self) -> None:
        """Ask for a frame when the last has arrived and something has changed since."""
        self.worker.drain()
        if not self.worker.is_idle or not self.isVisible():
            return
        scale = _COARSE if self._dragged_from is not None else self.devicePixelRatioF()
        size = round(self.width() * scale), round(self.height() * scale)
        document, background = self._session.document, self._session.background
        if self._work != (document, background.solids):
            self._work = document, background.solids
            self._subjects = [Subject.of(each, background.masks(each)) for each in document.drawn]
        wanted = Shot(size, self.orbit, self.shows_volume, self.shows_paths), self._subjects
        if wanted != self._asked_for:
            self._asked_for = wanted
            self.worker.call("frame", partial(self._render, *wanted), self._show)

    def _render(self, shot: Shot, subjects: list[Subject]) -> QImage:
        """For the view's own thread only, like `_scene` and `_models`."""
        self._scene = self._scene or VolumeScene(self._session.scan)
        kept, self._models = self._models, []
        for subject in subjects:
            model = next((model for shown, model in kept if shown == subject), None)
            self._models.append((subject, model or subject.model(self._session.grid)))
        return self._scene.render(shot, [model for _, model in self._models])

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
