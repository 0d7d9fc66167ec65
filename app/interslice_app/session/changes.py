"""How the parts of a session tell the window that something has changed."""

from collections.abc import Callable


class Changes:
    """Counts each kind of change, so that a widget redraws only for the kinds that it shows.

    `wake` asks the window for a tick soon, and any thread may call it.
    """

    def __init__(self, wake: Callable[[], object]) -> None:
        self.wake = wake
        self.work = 0
        self.display = 0
        self.cursor = 0

    @property
    def content(self) -> int:
        """A count that stays the same while only the crosshair moves."""
        return self.work + self.display

    @property
    def total(self) -> int:
        return self.work + self.display + self.cursor

    def mark_work(self) -> None:
        """Count a change to the document, the selection, a result, the mode or a tool."""
        self.work += 1
        self.wake()

    def mark_display(self) -> None:
        """Count a change to how things are shown, such as the contrast."""
        self.display += 1
        self.wake()

    def mark_cursor(self) -> None:
        """Count a move of the crosshair, or a change of the active view."""
        self.cursor += 1
        self.wake()


class Status:
    """The status bar's answer to the user's last action. While it is empty, a hint is shown."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.text = ""

    def show(self, text: str) -> None:
        """Set the text. This counts as a change, so that a panel puts back a refused value."""
        self.text = text
        self._changes.mark_work()

    def clear(self) -> None:
        self.show("")
