"""The steps of Edit as curves."""

from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QWidget

from interslice.editing.vectorise import structure_to_curves
from interslice.model.structure import Structure
from interslice_app.gui.dialogs import messages
from interslice_app.jobs import Worker
from interslice_app.session import edit_structures
from interslice_app.session.session import Session

_KIND = "keys"


class CurveConverter:
    """Turns the selected structure's voxels into curves, off the GUI thread.

    If the structure is changed meanwhile, it is converted again as it then is.
    """

    def __init__(self, parent: QWidget, session: Session, files: Worker) -> None:
        self._parent, self._session, self._files = parent, session, files
        self._outdated: object = None

    @property
    def is_running(self) -> bool:
        return self._outdated is not None or self._files.is_running(_KIND)

    def cancel(self) -> None:
        self._outdated = None
        self._files.cancel(_KIND)

    def start(self) -> None:
        self._convert(self._session.editor.structure)

    def tick(self) -> None:
        """Start again on a structure that was changed, once its fill has ended."""
        session = self._session
        if self._outdated and not session.scheduler.is_filling:
            label, self._outdated = session.editor.history.find_label(self._outdated), None
            if label and session.editor.document.structures[label].voxels:
                self._convert(session.editor.document.structures[label])

    def _convert(self, structure: Structure) -> None:
        def retry() -> None:
            self._outdated = identity

        def receive(converted: Structure) -> None:
            commit = partial(
                edit_structures.replace_with_curves, session, structure, on_outdated=retry
            )
            if not converted.ends:
                commit(converted)
                return
            choices = {
                "Leave them empty": lambda: commit(converted),
                "Fill them": lambda: commit(
                    replace(converted, ends=frozenset()).with_gaps(session.grid)
                ),
            }
            question = "Some slices within this structure have no outline. Fill them in?"
            ask = partial(messages.ask, self._parent, "Edit as curves", question, choices)
            session.editor.run_between_gestures(ask)

        session = self._session
        identity = self._session.editor.history.get_identity(structure.label)
        if not session.editor.check_editable(structure.label):
            return
        if structure.unfilled_gaps():
            session.status.show("Let the fill finish first.")
            return
        contoured = structure.provenance.outlines if structure.provenance else ()
        axis = next((plane.axis for plane in contoured), session.view.axis)
        self._files.call_in_steps(
            _KIND, structure_to_curves(structure, axis, session.grid), receive
        )
