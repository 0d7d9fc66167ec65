"""One anatomical view: shows the session's slice, and passes the mouse to the tools."""

import math
from dataclasses import replace
from typing import NamedTuple

from PyQt6.QtCore import QEvent, QPointF, Qt
from PyQt6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PyQt6.QtWidgets import QWidget

from interslice._typing import Point
from interslice.masks.stack import SliceIndex
from interslice_app.display.orientation import View, ViewAxes
from interslice_app.session.session import Session
from interslice_app.tools.base import Tool
from interslice_app.tools.navigation import ContrastTool, CrosshairTool
from interslice_app.tools.pointer import Pointer
from interslice_app.tools.shapes import Shape
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views.slice.frame_cache import FrameCache, FrameContent
from interslice_app.views.slice.layers import find_predictions
from interslice_app.views.slice.overlays import list_shapes
from interslice_app.views.slice.painter import SlicePainter, find_crosshair_change
from interslice_app.views.slice.readout import describe_voxel
from interslice_app.views.slice.renderer import SliceRenderer
from interslice_app.views.slice.sections import Section, SectionCache
from interslice_app.views.slice.viewport import Viewport
from interslice_app.views.style import CURSORS, WHEEL_NOTCH, ZOOM_PER_NOTCH, ZOOM_PER_PIXEL

_Button, _Key = Qt.MouseButton, Qt.KeyboardModifier


class _Picture(NamedTuple):
    """All that is painted, from the bottom up."""

    content: FrameContent
    crosshair: tuple[int, int]
    shapes: list[Shape]
    readout: list[str]


class SliceView(QWidget):
    def __init__(self, session: Session, tools: Toolbox, scene: SliceRenderer, view: View) -> None:
        super().__init__()
        self._session, self._tools, self.view = session, tools, view
        self.viewport = Viewport(session.grid, ViewAxes.of(session.grid, view))
        self.axis = self.viewport.axes.through
        self._in_plane = self.axis.in_plane
        self._frames = FrameCache(session.scan.volume, scene)
        self._sections = SectionCache(session, self.axis)
        self._picture: _Picture | None = None
        self._composed_for = -1
        self._held: tuple[Qt.MouseButton, Tool | None] | None = None
        self._pressed_at = self._last_at = QPointF()
        self._wheel = 0
        self.is_revealed = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._cursor = tools.current.cursor
        self.setCursor(CURSORS[self._cursor])
        self.setMinimumSize(120, 32)

    @property
    def plane(self) -> SliceIndex:
        return self._session.view.get_plane(self.axis)

    @property
    def is_on_old_slice(self) -> bool:
        return self._picture is not None and self._picture.content.plane != self.plane

    def reveal(self) -> None:
        """It is black until then."""
        self.is_revealed = True
        self._repaint_soon()

    def fit(self) -> None:
        self._set_viewport(replace(self.viewport, zoom=1, pan=(0, 0)))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._set_viewport(replace(self.viewport, size=(self.width(), self.height())))

    @property
    def readout(self) -> list[str]:
        """What is under the mouse."""
        return self._readout(self._hover(), self._sections.on(self.plane))

    def refresh(self) -> None:
        """Have that part repainted which now differs from the screen, if there is one."""
        if (cursor := self._tools.current.cursor) is not self._cursor:
            self._cursor = cursor
            self.setCursor(CURSORS[cursor])
        if not (self.isVisible() and self.is_revealed):
            self._picture = None
            return
        old, is_same_work = self._picture, self._composed_for == self._session.changes.content
        if old and is_same_work and not (self._mouse or self.is_on_old_slice):
            new = old._replace(crosshair=self._crosshair())
        else:
            new = self._compose()
        self._picture = new
        if not old or old._replace(crosshair=new.crosshair) != new:
            self.update()
        elif old.crosshair != new.crosshair:
            self.update(find_crosshair_change(old.crosshair, new.crosshair, self.viewport.size))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """A part is painted from the same picture as the rest, so that the two agree."""
        assert event
        if not self.is_revealed:
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), Qt.GlobalColor.black)
            return
        if not self._picture or self._picture.content.pixel_ratio != self.devicePixelRatioF():
            self._picture = self._compose()
        content, crosshair, shapes, readout = self._picture
        frame = self._frames.of(content)
        with QPainter(self) as painter:
            painter.drawImage(0, 0, frame)
            annotate = SlicePainter(painter, content.viewport, event.region())
            annotate.crosshair(crosshair)
            for shape in shapes:
                annotate.draw_shape(shape)
            if self._session.grid.is_oriented:
                annotate.letters(self.view.letters)
            annotate.scale_bar()
            annotate.readout(readout)

    def _repaint_soon(self) -> None:
        self._picture = None
        self.update()

    def _compose(self) -> _Picture:
        session, plane, viewport = self._session, self.plane, self.viewport
        if hover := self._hover():  # The slice or the zoom may have changed under a still mouse.
            self._tools.current.hover = hover
        sections, ratio = self._sections.on(plane), self.devicePixelRatioF()
        overlay_style, predictions = (
            session.view.display.overlay_style,
            find_predictions(session, plane),
        )
        content = FrameContent(
            viewport, ratio, plane, session.view.window_level, overlay_style, sections, predictions
        )
        self._composed_for = session.changes.content
        shapes = list(list_shapes(session, self._tools.current, plane, hover))
        return _Picture(content, self._crosshair(), shapes, self._readout(hover, sections))

    def _crosshair(self) -> tuple[int, int]:
        cursor = self._session.view.cursor
        x, y = self.viewport.to_screen([cursor[each] for each in self._in_plane]).tolist()
        return math.floor(x), math.floor(y)

    def _readout(self, hover: Pointer | None, sections: tuple[Section, ...]) -> list[str]:
        if not hover:
            return []
        voxel = hover.voxel
        x, y = (voxel[axis.number] for axis in self._in_plane)
        names = [each.name[:24] for each in sections if each.name and each.mask.holds(x, y)]
        return describe_voxel(self._session.scan, voxel, names)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (tool := self._hold(event)):
            tool.press(self._pointer(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and (tool := self._hold(event)):
            tool.double_click(self._pointer(event))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        moved, self._last_at = event.position() - self._last_at, event.position()
        self._tools.current.hover = self._pointer(event)
        button, tool = self._held or (None, None)
        if tool:
            tool.drag(self._pointer(event))
        elif button is _Button.RightButton:
            self._zoom(ZOOM_PER_PIXEL ** -moved.y(), self._pressed_at)
        elif button is _Button.MiddleButton:
            self._set_viewport(self.viewport.panned(moved.x(), moved.y()))
        self._repaint_soon()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and self._held and self._held[0] is event.button():
            self._release(self._pointer(event))

    def end_drag(self) -> None:
        self._release(self._pointer_at((self._last_at.x(), self._last_at.y()), ctrl=False))

    def _release(self, pointer: Pointer) -> None:
        (_, tool), self._held = self._held or (None, None), None
        if tool:
            tool.release(pointer)

    def leaveEvent(self, event: QEvent | None) -> None:
        if self._mouse:
            self._tools.current.hover = None
        self._repaint_soon()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        turn = event.angleDelta().y()
        if event.modifiers() & _Key.ControlModifier:
            self._zoom(ZOOM_PER_NOTCH ** (turn / WHEEL_NOTCH), event.position())
        elif not event.buttons() & _Button.LeftButton:
            # A touchpad sends fractions of a notch.
            notches = int((self._wheel + turn) / WHEEL_NOTCH)
            self._wheel += turn - notches * WHEEL_NOTCH
            self._session.view.scroll(self.axis, notches)

    def _hold(self, event: QMouseEvent) -> Tool | None:
        """Note a pressed button, and return the tool that it works, if any."""
        if self._held and self._held[0] is not event.button() and event.buttons() & self._held[0]:
            return None
        shifted, tools = bool(event.modifiers() & _Key.ShiftModifier), self._tools
        tool: Tool | None = None
        if event.button() is _Button.LeftButton:
            tool = tools.get(CrosshairTool) if shifted else tools.current
        elif event.button() is _Button.RightButton and shifted:
            tool = tools.get(ContrastTool)
        self._held = event.button(), tool
        self._pressed_at = self._last_at = event.position()
        self._session.view.set_cursor(self.axis)
        return tool

    def _pointer(self, event: QMouseEvent) -> Pointer:
        screen = event.position().x(), event.position().y()
        return self._pointer_at(screen, bool(event.modifiers() & _Key.ControlModifier))

    @property
    def _mouse(self) -> Pointer | None:
        """The tool holds it for all views, so that only one can have it."""
        hover = self._tools.current.hover
        return hover if hover and hover.plane.axis is self.axis else None

    def _hover(self) -> Pointer | None:
        return self._mouse and self._pointer_at(self._mouse.screen, self._mouse.ctrl)

    def _pointer_at(self, screen: Point, ctrl: bool) -> Pointer:
        point = self.viewport.to_slice(screen)
        return Pointer(self.plane, point, screen, self.viewport.scale, ctrl)

    def _zoom(self, factor: float, about: QPointF) -> None:
        self._set_viewport(self.viewport.zoomed(factor, (about.x(), about.y())))

    def _set_viewport(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self._repaint_soon()
