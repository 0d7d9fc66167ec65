"""Asks which OpenCL device to compute on."""

from collections.abc import Callable

from PyQt6.QtWidgets import QListWidget, QVBoxLayout, QWidget

from interslice.device import DeviceChoice, list_devices, retry_devices
from interslice.errors import IntersliceError
from interslice_app.gui import controls
from interslice_app.gui.advice import ADVICE
from interslice_app.gui.dialogs import messages
from interslice_app.jobs import Worker
from interslice_app.session.device import find_favourite
from interslice_app.session.preferences import DevicePreference, FavouriteDevice, save_preferences

_LISTING = "devices"


class DevicePicker(messages.Dialog):
    """Lists the OpenCL devices, and remembers the one that is picked.

    Listing them takes a child process, so they arrive after the dialog is shown.
    """

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        preference: DevicePreference,
        in_use: str | None,
        on_pick: Callable[[FavouriteDevice | None], object],
    ) -> None:
        super().__init__(parent, "Compute device", "Use", self._pick)
        self._preference, self._in_use, self._on_pick = preference, in_use, on_pick
        self._choices: list[DeviceChoice] = []
        self.devices = QListWidget()
        self.note = controls.make_label("Looking for devices…", "quiet")
        self.devices.setWordWrap(True)
        self.devices.setSpacing(4)
        self.devices.itemDoubleClicked.connect(self.accept)
        self.note.setWordWrap(True)
        self.accept_button.setEnabled(False)
        column = QVBoxLayout()
        column.addWidget(self.devices)
        column.addWidget(self.note)
        self.lay_out(column)
        self.resize(560, 280)
        worker.call(_LISTING, list_devices, self._show, self._fail)
        self.finished.connect(lambda: worker.cancel(_LISTING))

    def _show(self, choices: list[DeviceChoice]) -> None:
        self._choices, preference = choices, self._preference
        self.devices.addItems(["Automatic: the best that works", *map(self._describe, choices)])
        note, found = "The choice holds from now on, also for the open scan.", None
        if isinstance(preference, FavouriteDevice):
            found = find_favourite(preference, choices)
            note = note if found else f"{preference.name} is no longer there. {note}"
        elif preference:
            found = next((choice for choice in choices if choice.name == self._in_use), None)
            note = f"This window was started with --device {preference}. {note}"
        self.note.setText(note if choices else "None was found. Run 'interslice doctor'.")
        self.devices.setCurrentRow(choices.index(found) + 1 if found else 0)
        self.accept_button.setEnabled(True)

    def _describe(self, choice: DeviceChoice) -> str:
        text = f"{choice.name} ({choice.kind.upper()})"
        if choice.fault:
            return f"{text}\nFault: {choice.fault}. Choosing it tries it again."
        return f"{text} · in use" if choice.name == self._in_use else text

    def _fail(self, error: Exception) -> None:
        self.note.setText(
            error.message(ADVICE) if isinstance(error, IntersliceError) else str(error)
        )

    def _pick(self) -> None:
        favourite = None
        if row := self.devices.currentRow():
            choice = self._choices[row - 1]
            favourite = FavouriteDevice(choice.name, choice.request)
            retry_devices(choice.request)
        save_preferences(device=favourite and favourite._asdict())
        self._on_pick(favourite)
