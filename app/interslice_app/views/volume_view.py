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
from interslice_app.session.vessels import KEPT
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views.camera import Camera, Orbit
from interslice_app.views.models import Model, Subject
from interslice_app.views.rates import WHEEL_NOTCH, ZOOM_PER_NOTCH, ZOOM_PER_PIXEL
from interslice_app.views.volume_scene import Shot, VolumeScene

_DEGREES_PER_PIXEL = 0.5
_CLICK_PIXELS = 4
_COARSE = 0.5


class VolumeView(QWidget):
    def __init__(
        self, session: Session, tools: Toolbox, on_error: Callable[[Exception], object]
    ) -> None:
        super().__init__()
        self._session, self._tools = session, tools
        self.worker = Worker("3D view", on_error, on_exit=self._close_scene)
        self.orbit = Orbit()
        self.frame = QImage()
        self._scene: VolumeScene | None = None
        self._models: list[tuple[Subject, Model]] = []
        self._work: object = None
        self._subjects: list[Subject] = []
        self._asked_for: object = None
        self.shows_volume, self.shows_paths, self.projects = True, False, False
        self._pressed_at: QPointF | None = None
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
        session, background, shown = self._session, self._session.background, self._session.shown
        if self._work != (shown, background.solids):
            self._work = shown, background.solids
            self._subjects = [Subject.of(each, background.masks(each)) for each in shown]
        # Vessels lie inside other structures, which would hide them.
        front = KEPT if session.vessels else session.structure.label
        veils = bool(session.vessels or session.structure.voxels)
        shot = Shot(size, self.orbit, self.shows_volume, self.shows_paths, self.projects)
        wanted = shot, self._subjects, [veils and each.label != front for each in shown]
        if wanted != self._asked_for:
            self._asked_for = wanted
            self.worker.call("frame", partial(self._render, *wanted), self._show)

    def _render(self, shot: Shot, subjects: list[Subject], veiled: list[bool]) -> QImage:
        """For the view's own thread only, like `_scene` and `_models`."""
        self._scene = self._scene or VolumeScene(self._session.scan)
        kept, self._models = self._models, []
        for subject in subjects:
            model = next((model for shown, model in kept if shown == subject), None)
            self._models.append((subject, model or subject.model(self._session.grid)))
        models = (model for _, model in self._models)
        return self._scene.render(shot, dict(zip(models, veiled, strict=True)))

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
        self._pressed_at = event.position()

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self._dragged_from = event.position()  # It may go on as a drag, but is no second click.

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        clicked, self._pressed_at, self._dragged_from = self._pressed_at, None, None
        if event and clicked is not None and event.button() is Qt.MouseButton.LeftButton:
            self._choose_tree(
                clicked, bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            )

    def _choose_tree(self, at: QPointF, reverses: bool) -> None:
        search, grid = self._session.vessels, self._session.grid
        if not (search and search.preview):
            return
        voxels = np.column_stack(np.unravel_index(search.preview.found.indices, grid.shape)[::-1])
        camera = Camera(grid, self.orbit, (self.width(), self.height()))
        if (hit := camera.pick(voxels.astype(float), (at.x(), at.y()))) is not None:
            self._tools.vessel.click(tuple(voxels[hit].tolist()), reverses)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        pressed = self._pressed_at
        if pressed is not None and (event.position() - pressed).manhattanLength() > _CLICK_PIXELS:
            self._pressed_at, self._dragged_from = None, pressed
        if self._dragged_from is None:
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
