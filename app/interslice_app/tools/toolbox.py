"""A session's tools, and which one is in hand."""

from interslice.curves import Kind
from interslice_app.session.state import Session
from interslice_app.tools.base import Tool
from interslice_app.tools.curve import CurveTool
from interslice_app.tools.navigation import CrosshairTool, WindowTool
from interslice_app.tools.vessel import VesselTool


class Toolbox:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.curve = CurveTool(session)
        self.crosshair = CrosshairTool(session)
        self.window = WindowTool(session)
        self.vessel = VesselTool(session)
        self.current: Tool = self.curve
        self._followed: object = None

    def choose(self, tool: Tool) -> None:
        self.curve.finish()
        self.current = tool
        self._session.tell("")

    def draw(self, kind: Kind) -> None:
        self.choose(self.curve)
        self.curve.kind = kind

    def follow_selection(self) -> None:
        """On selecting a structure, draw its kind of curve. After a search, go back to drawing."""
        if self.current is self.vessel and not self._session.vessels:
            self.current = self.curve
        structure = self._session.structure
        selected = structure.label, None if structure.is_empty else structure.kind
        if selected != self._followed and not self.curve.draft:
            self._followed = selected
            self.curve.kind = self.curve.kind if structure.is_empty else structure.kind
