"""The base class of the panels that the side bar shows for each mode."""

from PyQt6.QtWidgets import QWidget


class ModePanel(QWidget):
    """The controls of one mode. It is shown and refreshed only during that mode."""

    def refresh(self) -> None:
        """Show the state of the session."""
        raise NotImplementedError
