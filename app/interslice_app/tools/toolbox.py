"""A session's tools, and which one is in hand."""

from interslice.curves import Kind
from interslice_app.session.state import Session
from interslice_app.tools.base import Tool
from interslice_app.tools.curve import CurveTool
from interslice_app.tools.navigation import CrosshairTool, WindowTool


class Toolbox:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.curve = CurveTool(session)
        self.crosshair = CrosshairTool(session)
        self.window = WindowTool(session)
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
        """On selecting a structure, draw its kind of curve."""
        structure = self._session.structure
        selected = structure.label, structure.keys and structure.kind
        if selected != self._followed and not self.curve.draft:
            self._followed = selected
            self.curve.kind = structure.kind if structure.keys else self.curve.kind
