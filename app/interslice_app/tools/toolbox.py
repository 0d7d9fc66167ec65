"""A session's tools, and which one is in hand."""

from interslice.curves.spline import Kind
from interslice_app.session.gestures import Gesture, Sketch
from interslice_app.session.session import Session
from interslice_app.tools.base import Tool
from interslice_app.tools.brush import BrushTool
from interslice_app.tools.curve import CurveTool
from interslice_app.tools.draft import Draft
from interslice_app.tools.islands import IslandTool
from interslice_app.tools.navigation import ContrastTool, CrosshairTool
from interslice_app.tools.ruler import RulerTool
from interslice_app.tools.scissors import ScissorsTool
from interslice_app.tools.vessel import VesselTool


class Toolbox:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.curve = CurveTool(session)
        self.brush = BrushTool(session)
        self.ruler = RulerTool(session)
        self.scissors = ScissorsTool(session)
        self.islands = IslandTool(session)
        self.crosshair = CrosshairTool(session)
        self.contrast = ContrastTool(session)
        self.vessel = VesselTool(session)
        self.current: Tool = self.curve
        self._followed: object = None
        session.editor.get_gesture = self._gesture

    def choose(self, tool: Tool) -> None:
        self.finish()
        self._take(tool)
        self._session.status.clear()

    def draw(self, kind: Kind, snaps: bool = False) -> None:
        self.choose(self.curve)
        self.curve.kind, self.curve.snaps = kind, snaps

    def resume(self, sketch: Sketch) -> None:
        """Go on with a curve that was saved half drawn."""
        session, plane = self._session, sketch.plane
        session.editor.select(sketch.label)
        session.view.go_to(plane)
        self.draw(sketch.kind, sketch.snaps)
        self.curve.draft = Draft.resumed(session, sketch)

    def paint(self, erases: bool) -> None:
        self.choose(self.brush)
        self.brush.erases = erases

    def finish(self) -> None:
        self.current.finish()

    @property
    def can_delete(self) -> bool:
        """Whether the active view or the one under the mouse shows anything to delete."""
        planes = self._session.view.plane, self.current.pointed_plane
        if self.current is self.ruler:
            return any(map(self.ruler.on_slice, planes))
        structures = self._session.editor.document.structures.values()
        return any(plane in each.curves for each in structures for plane in planes)

    def delete(self) -> None:
        tool = self.ruler if self.current is self.ruler else self.curve
        tool.hover = self.current.hover
        tool.delete()

    def tick(self) -> None:
        """End a gesture whose slice has left the screen, so that scrolling loses nothing."""
        start = self.current.start
        if start and self._session.view.get_plane(start.plane.axis) != start.plane:
            self.finish()
        self._follow_selection()

    def _gesture(self) -> Gesture | None:
        tools = self.curve, self.brush, self.ruler, self.scissors
        return next(filter(None, (each.gesture for each in tools)), None)

    def _take(self, tool: Tool) -> None:
        tool.hover, self.current = self.current.hover, tool

    def _follow_selection(self) -> None:
        """On selecting a structure, draw its kind of curve. After a search, go back to drawing."""
        if self.current is self.vessel and self._session.mode.is_drawing:
            self._take(self.curve)
        structure = self._session.editor.structure
        selected = structure.label, None if structure.is_empty else structure.kind
        if selected != self._followed and not self.curve.draft:
            self._followed = selected
            self.curve.kind = self.curve.kind if structure.is_empty else structure.kind
