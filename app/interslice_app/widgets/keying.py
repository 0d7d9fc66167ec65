"""Edit as curves: turns the selected structure's voxels into keys, off the GUI thread."""

from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QWidget

from interslice.editable import as_keys
from interslice.structures import Structure
from interslice_app.jobs import Worker
from interslice_app.session import roster
from interslice_app.session.state import Session
from interslice_app.widgets import dialogs

_KIND = "keys"


class Keyer:
    def __init__(self, parent: QWidget, session: Session, files: Worker) -> None:
        self._parent, self._session, self._files = parent, session, files

    @property
    def is_running(self) -> bool:
        return self._files.is_running(_KIND)

    def cancel(self) -> None:
        self._files.cancel(_KIND)

    def start(self) -> None:
        def arrive(keyed: Structure) -> None:
            put = partial(roster.put_keys, session, structure)
            if not keyed.ends:
                put(keyed)
                return
            choices = {
                "Leave them empty": lambda: put(keyed),
                "Fill them": lambda: put(replace(keyed, ends=frozenset()).with_gaps()),
            }
            question = "Some slices within this structure have no outline. Fill them in?"
            dialogs.ask(self._parent, "Edit as curves", question, choices)

        session, structure = self._session, self._session.structure
        if not session.may_edit(structure.label):
            return
        if structure.unfilled_gaps():
            session.tell("Let the fill finish first.")
            return
        contoured = structure.imported.outlines if structure.imported else ()
        axis = next((plane.axis for plane in contoured), session.axis)
        self._files.submit(_KIND, as_keys(structure, axis), arrive)
