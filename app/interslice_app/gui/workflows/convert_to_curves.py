"""Edit as curves: turns the selected structure's voxels into keys, off the GUI thread."""

from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QWidget

from interslice.editing.vectorise import convert_to_curves
from interslice.model.structure import Structure
from interslice_app.gui.dialogs import messages
from interslice_app.jobs import Worker
from interslice_app.session import edit_structures
from interslice_app.session.session import Session

_KIND = "keys"


class CurveConverter:
    """If the structure is changed meanwhile, it is traced again as it then is."""

    def __init__(self, parent: QWidget, session: Session, files: Worker) -> None:
        self._parent, self._session, self._files = parent, session, files
        self._due: object = None

    @property
    def is_running(self) -> bool:
        return self._due is not None or self._files.is_running(_KIND)

    def cancel(self) -> None:
        self._due = None
        self._files.cancel(_KIND)

    def start(self) -> None:
        self._trace(self._session.editor.structure)

    def tick(self) -> None:
        session = self._session
        if self._due and not session.scheduler.is_filling:
            label, self._due = session.editor.history.find_label(self._due), None
            if label and session.editor.document.structures[label].voxels:
                self._trace(session.editor.document.structures[label])

    def _trace(self, structure: Structure) -> None:
        def again() -> None:
            self._due = identity

        def arrive(keyed: Structure) -> None:
            put = partial(
                edit_structures.replace_with_curves, session, structure, on_outdated=again
            )
            if not keyed.ends:
                put(keyed)
                return
            choices = {
                "Leave them empty": lambda: put(keyed),
                "Fill them": lambda: put(replace(keyed, ends=frozenset()).with_gaps()),
            }
            question = "Some slices within this structure have no outline. Fill them in?"
            ask = partial(messages.ask, self._parent, "Edit as curves", question, choices)
            session.editor.run_between_gestures(ask)

        session, identity = (
            self._session,
            self._session.editor.history.get_identity(structure.label),
        )
        if not session.editor.check_editable(structure.label):
            return
        if structure.unfilled_gaps():
            session.status.show("Let the fill finish first.")
            return
        contoured = structure.imported.outlines if structure.imported else ()
        axis = next((plane.axis for plane in contoured), session.view.axis)
        self._files.submit(_KIND, convert_to_curves(structure, axis), arrive)
