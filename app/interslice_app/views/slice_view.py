"""One anatomical view: shows the session's slice, and passes the mouse to the tools."""

from dataclasses import replace

from PyQt6.QtCore import QEvent, QPointF, Qt
from PyQt6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PyQt6.QtWidgets import QWidget

from interslice.contours import mask_outlines
from interslice.curves import Point
from interslice.planes import Plane
from interslice.surfaces.prediction import Prediction
from interslice_app.orientation import View, ViewAxes
from interslice_app.session.display import Look
from interslice_app.session.state import Session
from interslice_app.tools.base import Pointer, Tool
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views import layers
from interslice_app.views.annotations import Annotator
from interslice_app.views.rates import WHEEL_NOTCH, ZOOM_PER_NOTCH, ZOOM_PER_PIXEL
from interslice_app.views.readout import under_pointer
from interslice_app.views.slice_marks import paint_work
from interslice_app.views.slice_scene import SliceScene
from interslice_app.views.viewport import Viewport

_Button, _Key = Qt.MouseButton, Qt.KeyboardModifier


class SliceView(QWidget):
    def __init__(self, session: Session, tools: Toolbox, scene: SliceScene, view: View) -> None:
        super().__init__()
        self._session, self._tools, self.view = session, tools, view
        self.viewport = Viewport(session.grid, ViewAxes.of(session.grid, view))
        self.axis = self.viewport.axes.through
        self._scene = scene
        self._frame = QImage()
        self._frame_shows: object = None
        self._sections: dict[int, layers.Section] = {}
        self._sections_show: object = None
        self._held: tuple[Qt.MouseButton, Tool | None] | None = None
        self._pressed_at = self._last_at = QPointF()
        self._mouse: Pointer | None = None
        self._wheel = 0
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(120, 32)

    @property
    def plane(self) -> Plane:
        return self._session.plane_on(self.axis)

    def fit(self) -> None:
        self._look(replace(self.viewport, zoom=1, pan=(0, 0)))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._look(replace(self.viewport, size=(self.width(), self.height())))

    @property
    def readout(self) -> list[str]:
        """What is under the mouse."""
        if not (hover := self._hover()):
            return []
        x, y = (hover.voxel[axis.number] for axis in self.axis.in_plane)
        names = [e.name[:24] for e in self._sections.values() if e.name and e.mask.holds(x, y)]
        return under_pointer(self._session.scan, hover.voxel, names)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        session, plane = self._session, self.plane
        self._update_frame()
        if hover := self._hover():  # The slice or the zoom may have changed under a still mouse.
            self._tools.current.hover = hover
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._frame)
            annotate = Annotator(painter, self.viewport)
            x, y = self.axis.in_plane
            annotate.crosshair((session.cursor[x], session.cursor[y]))
            paint_work(annotate, session, self._tools, plane, hover)
            if session.grid.is_oriented:
                annotate.letters(self.view.letters)
            annotate.scale_bar()
            annotate.readout(self.readout)

    def _update_frame(self) -> None:
        """Render only when something under the curves and crosshair has changed."""
        session, plane, ratio = self._session, self.plane, self.devicePixelRatioF()
        work = session.shown, session.document.made, plane
        if self._sections_show != work:
            self._sections, self._sections_show = layers.sections(session, plane), work
        predictions = layers.predictions_in(session, plane)
        look = session.window, session.display.look
        shows = self.viewport, ratio, plane, look, self._sections, predictions
        if shows != self._frame_shows:
            self._frame, self._frame_shows = self._render(ratio, predictions), shows

    def _render(self, ratio: float, predictions: tuple[Prediction, ...]) -> QImage:
        session, plane, volume = self._session, self.plane, self._session.scan.volume
        window = session.window
        frame = self._scene.render(
            self.viewport,
            ratio,
            self.axis.slices(volume.voxels)[plane.slice],
            window._replace(width=-window.width) if volume.inverted else window,
            layers.heat(predictions, plane, session.grid),
            layers.tint(list(self._sections.values()), session.display.look),
        )
        with QPainter(frame) as painter:
            annotate = Annotator(painter, self.viewport)
            for section in self._sections.values():
                if section.is_outlined and session.display.look is not Look.TINT:
                    annotate.outlines(mask_outlines(section.mask), section.colour)
            if predictions and predictions[0].plane == plane:
                annotate.predicted(predictions[0].outlines)
        return frame

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (tool := self._hold(event)):
            tool.press(self._pointer(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and (tool := self._hold(event)):
            tool.double_click(self._pointer(event))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        moved, self._last_at = event.position() - self._last_at, event.position()
        self._mouse = self._tools.current.hover = self._pointer(event)
        button, tool = self._held or (None, None)
        if tool:
            tool.drag(self._pointer(event))
        elif button is _Button.RightButton:
            self._zoom(ZOOM_PER_PIXEL ** -moved.y(), self._pressed_at)
        elif button is _Button.MiddleButton:
            self._look(self.viewport.panned(moved.x(), moved.y()))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and self._held and self._held[0] is event.button():
            (_, tool), self._held = self._held, None
            if tool:
                tool.release(self._pointer(event))

    def leaveEvent(self, event: QEvent | None) -> None:
        self._mouse = self._tools.current.hover = None
        self.update()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        turn = event.angleDelta().y()
        if event.modifiers() & _Key.ControlModifier:
            self._zoom(ZOOM_PER_NOTCH ** (turn / WHEEL_NOTCH), event.position())
        elif not event.buttons() & _Button.LeftButton:
            # A touchpad sends fractions of a notch.
            notches = int((self._wheel + turn) / WHEEL_NOTCH)
            self._wheel += turn - notches * WHEEL_NOTCH
            self._session.scroll(self.axis, notches)

    def _hold(self, event: QMouseEvent) -> Tool | None:
        """Note a pressed button, and return the tool that it works, if any."""
        if self._held and self._held[0] is not event.button() and event.buttons() & self._held[0]:
            return None
        shifted, tools = bool(event.modifiers() & _Key.ShiftModifier), self._tools
        tool: Tool | None = None
        if event.button() is _Button.LeftButton:
            tool = tools.crosshair if shifted else tools.current
        elif event.button() is _Button.RightButton and shifted:
            tool = tools.window
        self._held = event.button(), tool
        self._pressed_at = self._last_at = event.position()
        self._session.look_at(self.axis)
        return tool

    def _pointer(self, event: QMouseEvent) -> Pointer:
        screen = event.position().x(), event.position().y()
        return self._pointer_at(screen, bool(event.modifiers() & _Key.ControlModifier))

    def _hover(self) -> Pointer | None:
        return self._mouse and self._pointer_at(self._mouse.screen, self._mouse.subtract)

    def _pointer_at(self, screen: Point, subtract: bool) -> Pointer:
        point = self.viewport.to_slice(screen)
        return Pointer(self.plane, point, screen, self.viewport.scale, subtract)

    def _zoom(self, factor: float, about: QPointF) -> None:
        self._look(self.viewport.zoomed(factor, (about.x(), about.y())))

    def _look(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self.update()
