"""The line at the foot of the window: what to do next, and what is running."""

import html
import time
from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QHBoxLayout, QLabel, QProgressBar, QPushButton, QSizePolicy

from interslice.progress import Progress
from interslice_app.gui import controls, theme

_BRIEF_SECONDS = 0.2


class StatusBar(QFrame):
    """Shows the status, the progress of long work, and buttons to stop or resume that."""

    def __init__(
        self, stop: Callable[[], None], resume: Callable[[], None], pick_device: Callable[[], None]
    ) -> None:
        super().__init__()
        self.setObjectName("status")
        self.setFixedHeight(38)
        self._busy_since: float | None = None
        self._shown: object = None
        arrow = QLabel()
        arrow.setPixmap(theme.load_icon("arrow-right-circle", theme.ACCENT).pixmap(18, 18))
        self.status = controls.make_label()
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.activity = controls.make_label(style="quiet")
        self._bar = QProgressBar()
        self._bar.setFixedWidth(130)
        self._bar.setTextVisible(False)
        self.stop_button = controls.make_icon_button("close", "Stop (Esc)", stop)
        self.resume_button = QPushButton("Resume")
        self.resume_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.resume_button.clicked.connect(lambda: resume())
        self.device_button = controls.make_button("Device changed", "", pick_device)
        self.device_button.setIcon(theme.load_icon("alert-outline", theme.CAUTION))
        self.device_button.hide()
        self._fallback_note = ""
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 0, 8, 0)
        row.addWidget(arrow)
        row.addWidget(self.status, 1)
        for widget in (self.activity, self._bar, self.stop_button, self.resume_button):
            row.addWidget(widget)
        row.addWidget(self.device_button)

    def show_fallback_note(self, note: str) -> bool:
        """Show that another device has taken over, and return whether this note is new.

        A button holds the note, since the next action clears the status.
        """
        if note == self._fallback_note:
            return False
        self._fallback_note = note
        self.device_button.setToolTip(f"<qt>{html.escape(note)} Click to choose a device.</qt>")
        self.device_button.setVisible(bool(note))
        return bool(note)

    def show_status(
        self,
        status: str,
        progress: Progress | None = None,
        can_stop: bool = False,
        can_resume: bool = False,
    ) -> None:
        """Show the status and the progress.

        Work that is over in a moment shows no progress, which would only flicker.
        """
        now = time.monotonic()
        self._busy_since = (self._busy_since or now) if progress else None
        if self._busy_since and now < self._busy_since + _BRIEF_SECONDS:
            progress, can_stop = None, False
        if (shown := (status, progress, can_stop, can_resume)) == self._shown:
            return
        self._shown = shown
        self.status.setText(status)
        self.status.setToolTip(f"<qt>{html.escape(status)}</qt>")  # For when it does not fit.
        self.activity.setText(progress.title if progress else "")
        self._bar.setVisible(progress is not None)
        self.stop_button.setVisible(can_stop)
        self.resume_button.setVisible(can_resume)
        if progress:
            self._bar.setUpdatesEnabled(False)  # Or it would paint the window there and then.
            self._bar.setRange(0, progress.total)
            self._bar.setValue(progress.done)
            self._bar.setUpdatesEnabled(True)
