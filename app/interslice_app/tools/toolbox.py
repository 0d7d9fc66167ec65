"""A session's tools, and which one is in hand."""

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

    def choose(self, tool: Tool) -> None:
        self.curve.finish()
        self.current = tool
        self._session.tell("")
