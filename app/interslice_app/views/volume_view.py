"""The 3D view. Meshes and frames are made on a thread of its own, so a slow one stalls nothing."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PyQt6.QtWidgets import QWidget

from interslice.curves import Point
from interslice.grid import Axis
from interslice.structures import Structure
from interslice.vessels.boxes import Index
from interslice.vessels.example import Voxel
from interslice_app.jobs import Worker
from interslice_app.session.state import Session
from interslice_app.session.vessels import KEPT
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views import picking
from interslice_app.views.camera import Camera, Orbit
from interslice_app.views.canvas import Canvas
from interslice_app.views.models import Model, Subject
from interslice_app.views.rates import WHEEL_NOTCH, ZOOM_PER_NOTCH, ZOOM_PER_PIXEL
from interslice_app.views.scene_marks import SceneMarks, compass_box, crosshair_box
from interslice_app.views.volume_scene import Shot, VolumeScene

_DEGREES_PER_PIXEL = 0.5
_CLICK_PIXELS = 4
_COARSE = 0.5
_FILL = 0.9
_NICENESS = 10
_STILL_SECONDS = 0.15
_Button, _Key = Qt.MouseButton, Qt.KeyboardModifier


class _Marks(NamedTuple):
    camera: Camera
    orbit: Orbit
    crop: Index | None
    loop: list[Point]
    crosshair: QPointF


class VolumeView(QWidget):
    """While it `is_adjusted` by a slider, or turned, its frames are coarse and quick."""

    def __init__(
        self,
        session: Session,
        tools: Toolbox,
        like: Canvas,
        on_error: Callable[[Exception], object],
    ) -> None:
        super().__init__()
        self._session, self._tools, self._like = session, tools, like
        self.worker = Worker("3D view", on_error, session.wake, self._close_scene, _NICENESS)
        self.orbit = Orbit()
        self._camera_for = lru_cache(1)(partial(Camera, session.grid))
        self._marks: _Marks | None = None
        self.frame = QImage()
        self._scene: VolumeScene | None = None
        self._models: list[tuple[Subject, Model]] = []
        self._work: object = None
        self._work_is_due: float | None = None
        self._subjects: list[Subject] = []
        self._veiled: list[bool] = []
        self._asked_for: object = None
        self._is_cutting = self.is_adjusted = False
        self._pressed_at: QPointF | None = None
        self._dragged_from: QPointF | None = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(120, 32)

    @property
    def camera(self) -> Camera:
        return self._camera_for(self.orbit, (self.width(), self.height()))

    def _is_veiled(self, structure: Structure) -> bool:
        """What is being worked on often lies inside or behind the others, which would hide it."""
        session, selected = self._session, self._session.structure
        if session.vessels:
            return structure.label != KEPT
        return structure is not selected and selected.is_visible and not selected.is_empty

    def refresh(self) -> None:
        """Have what is painted over the frame repainted, where it has changed."""
        tools, shape = self._tools, Qt.CursorShape
        is_aiming = tools.current in (tools.scissors, tools.islands)
        wanted = shape.CrossCursor if is_aiming else shape.OpenHandCursor
        if self.cursor().shape() is not wanted:
            self.setCursor(wanted)
        rendering, camera = self._session.shown_rendering, self.camera
        voxel = np.array([[self._session.cursor[axis] for axis in Axis]], float)
        crosshair = QPointF(*camera.project(voxel)[0][0].tolist())
        old, crop = self._marks, rendering.crop if rendering else None
        self._marks = new = _Marks(camera, self.orbit, crop, list(tools.scissors.loop), crosshair)
        if not old or old._replace(crosshair=crosshair) != new:
            self.update()
        elif old.crosshair != crosshair:
            self.update(crosshair_box(old.crosshair))
            self.update(crosshair_box(crosshair))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.refresh()

    def fit(self) -> None:
        self.orbit = Orbit()

    def look_from(self, azimuth: float, elevation: float) -> None:
        frame = self._session.grid, (self.width(), self.height())
        self.orbit = Orbit(azimuth, elevation)
        self._zoom(_FILL * Orbit().height_for(*frame) / self.orbit.height_for(*frame))

    @property
    def is_idle(self) -> bool:
        return self.worker.is_idle and (self._work_is_due is None or not self.isVisible())

    def tick(self) -> None:
        """Ask for a frame when the last has arrived and something has changed since."""
        self.worker.drain()
        if not self.isVisible():
            return
        self._follow_work()
        if not self.worker.is_idle:
            return
        is_moving = self.is_adjusted or (self._dragged_from is not None and not self._is_cutting)
        scale, session = _COARSE if is_moving else self.devicePixelRatioF(), self._session
        size = round(self.width() * scale), round(self.height() * scale)
        shot = Shot(size, self.orbit, session.shown_rendering, session.display.paths)
        wanted = shot, self._subjects, self._veiled
        if wanted != self._asked_for:
            self._asked_for = wanted
            self.worker.call("frame", partial(self._render, *wanted), self._show)

    def _follow_work(self) -> None:
        """Meshes would slow a drag or a fill, so they wait until those have come to rest."""
        session, now = self._session, time.monotonic()
        document, shown, background = session.document, session.shown, session.background
        if self._work != (shown, document.made):
            is_busy = self._tools.current.start or background.is_filling or background.is_predicting
            self._work = shown, document.made
            self._work_is_due = now + _STILL_SECONDS * bool(is_busy)
        if self._work_is_due is not None and now >= self._work_is_due:
            self._work_is_due = None
            self._subjects = [Subject.of(each, document.shown_masks(each)) for each in shown]
        if self._work_is_due is None:
            self._veiled = [self._is_veiled(each) for each in shown]

    def _render(self, shot: Shot, subjects: list[Subject], veiled: list[bool]) -> QImage:
        """For the view's own thread only, like `_scene` and `_models`."""
        self._scene = self._scene or VolumeScene(self._session.scan, self._like)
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
        self.refresh()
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
            if marks := self._marks:
                annotate = SceneMarks(painter, marks.camera)
                if marks.crop:
                    annotate.box(marks.crop)
                annotate.crosshair(marks.crosshair)
                if marks.loop:
                    annotate.loop(marks.loop)
                is_wanted = event and event.region().intersects(compass_box(self.height()))
                if is_wanted and self._session.grid.is_oriented:
                    annotate.compass(marks.orbit, self.height())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        tools, at = self._tools, event.position()
        is_plain = (
            event.button() is _Button.LeftButton and not event.modifiers() & _Key.ShiftModifier
        )
        if tools.current is tools.scissors and is_plain:
            tools.scissors.loop = [(at.x(), at.y())]
        self._pressed_at = at

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)
        # It may go on as a drag, but is no second click.
        self._pressed_at, self._dragged_from = None, self._pressed_at

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        assert event
        clicked, self._pressed_at, self._dragged_from = self._pressed_at, None, None
        is_cutting, self._is_cutting = self._is_cutting, False
        reverses, camera = bool(event.modifiers() & _Key.ControlModifier), self.camera
        if event.button() is _Button.LeftButton and clicked is not None:
            self._click((clicked.x(), clicked.y()), reverses)
        elif event.button() is _Button.LeftButton and is_cutting:
            self._tools.scissors.cut(lambda voxels: camera.project(voxels)[0], reverses)
        self._tools.scissors.cancel()

    def _click(self, at: Point, reverses: bool) -> None:
        session, tools, camera = self._session, self._tools, self.camera
        masks = session.document.shown_masks
        if tools.current is tools.islands:
            selected = [masks(each) for each in session.shown if each is session.structure]
            tools.islands.click(picking.on_structures(camera, at, selected), reverses)
            return
        voxel = tree = self._vessel_at(at)
        for veiled in False, True:
            layer = [masks(each) for each in session.shown if self._is_veiled(each) == veiled]
            voxel = voxel or picking.on_structures(camera, at, layer)
        if not tree and (rendering := session.shown_rendering):
            voxel = picking.on_scan(camera, at, session.scan, rendering, voxel)
        if voxel:
            session.look_at(session.axis, dict(zip(Axis, voxel, strict=True)))
        if tree and tools.current is tools.vessel:
            tools.vessel.click(tree, reverses)

    def _vessel_at(self, at: Point) -> Voxel | None:
        search, grid = self._session.vessels, self._session.grid
        if not (search and search.preview):
            return None
        voxels = np.column_stack(np.unravel_index(search.preview.found.indices, grid.shape)[::-1])
        hit = self.camera.pick(voxels.astype(float), at)
        return None if hit is None else tuple(voxels[hit].tolist())

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        pressed = self._pressed_at
        if pressed is not None and (event.position() - pressed).manhattanLength() > _CLICK_PIXELS:
            self._pressed_at, self._dragged_from = None, pressed
        if self._dragged_from is None:
            return
        moved, self._dragged_from = event.position() - self._dragged_from, event.position()
        orbit, loop = self.orbit, self._tools.scissors.loop
        self._is_cutting |= bool(loop)
        if self._is_cutting:
            loop += [(event.position().x(), event.position().y())] * bool(loop)  # Esc empties it.
            self.refresh()
        elif event.buttons() & _Button.RightButton:
            self._zoom(ZOOM_PER_PIXEL ** -moved.y())
        elif event.buttons() & _Button.MiddleButton:
            right, up, _ = orbit.directions()
            shift = (up * moved.y() - right * moved.x()) / (self.height() * orbit.zoom)
            self.orbit = replace(orbit, pan=tuple((orbit.pan + shift).tolist()))
        else:
            tilt = float(np.clip(orbit.elevation + moved.y() * _DEGREES_PER_PIXEL, -90, 90))
            turn = orbit.azimuth + moved.x() * _DEGREES_PER_PIXEL
            self.orbit = replace(orbit, azimuth=turn, elevation=tilt)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        if not self._tools.scissors.loop:
            self._zoom(ZOOM_PER_NOTCH ** (event.angleDelta().y() / WHEEL_NOTCH))

    def _zoom(self, factor: float) -> None:
        self.orbit = replace(self.orbit, zoom=float(np.clip(self.orbit.zoom * factor, 0.4, 30)))
