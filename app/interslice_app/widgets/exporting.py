"""The steps of an export: choose a name, finish the fill, settle overlaps, write."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget

from interslice.errors import OutputError
from interslice.io import check_target
from interslice.labels import shared_voxels
from interslice.structures import Document
from interslice_app.jobs import Worker
from interslice_app.session import export
from interslice_app.session.state import Session
from interslice_app.widgets import dialogs

_KIND = "export"


class Exporter:
    def __init__(self, parent: QWidget, session: Session, files: Worker) -> None:
        self._parent, self._session, self._files = parent, session, files
        self._waiting: Callable[[], None] | None = None
        self._last_folder: Path | None = None

    @property
    def is_busy(self) -> bool:
        return self._waiting is not None or self.is_writing

    @property
    def is_writing(self) -> bool:
        return self._files.is_running(_KIND)

    def choose(self, keys_only: bool = False) -> None:
        # The scan's own name is often the patient's, so it is not offered for the mask.
        name = "keys.nii.gz" if keys_only else "mask.nii.gz"
        source = self._session.scan.path
        folder = self._last_folder or (source.parent if source else Path.cwd())
        title = "Export the drawn slices" if keys_only else "Export the mask"
        dialog = QFileDialog(self._parent, title, str(folder), "NIfTI (*.nii.gz *.nii)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("nii.gz")
        dialog.selectFile(name)
        dialogs.choose_path(dialog, partial(self._start, keys_only=keys_only))

    def abandon(self) -> None:
        """Ask nothing more. A file that is being written is still completed."""
        self._waiting = None
        self._files.cancel(_KIND)

    def tick(self) -> None:
        background = self._session.background
        if self._waiting and not background.is_filling:
            go_on, self._waiting = self._waiting, None
            if any(each.unfilled_gaps() for each in self._session.document.drawn):
                self._session.tell("Nothing was exported, because filling was stopped.")
            else:
                go_on()

    def _start(self, path: Path, keys_only: bool) -> None:
        self._last_folder = path.parent
        try:
            check_target(path)
        except OutputError as error:
            dialogs.show_error(self._parent, error)
            return
        if keys_only:
            self._check(path, keys_only)
        else:
            self._session.resume()
            self._waiting = partial(self._check, path, keys_only)

    def _check(self, path: Path, keys_only: bool) -> None:
        document = self._session.document
        if not document.drawn:
            self._session.tell("Nothing was exported, because nothing is drawn.")
            return
        masks = [each.keys if keys_only else each.masks for each in document.drawn]
        count = partial(shared_voxels, self._session.grid, masks)
        self._files.call(_KIND, count, partial(self._plan, path, document, keys_only))

    def _plan(self, path: Path, document: Document, keys_only: bool, shared: int) -> None:
        write = partial(self._write, document, keys_only)
        together = {path: document.drawn}
        if not shared:
            write(together)
            return
        apart = export.file_per_structure(path, document.drawn)
        replaced = ", ".join(each.name for each in apart if each.exists())
        write_apart: Callable[[], None] = partial(write, apart)
        if replaced:
            question = f"These files exist: {replaced}. Replace them?"
            write_apart = partial(
                dialogs.ask, self._parent, "Replace files", question, {"Replace": write_apart}
            )
        dialogs.ask(
            self._parent,
            "Structures overlap",
            f"{shared:,} voxels belong to more than one structure, and a NIfTI file holds one "
            "label per voxel.\n\nA file per structure keeps them all. In one file, a drawn voxel "
            "beats a filled one, and then the smaller structure wins.",
            {"A file per structure": write_apart, "One file": partial(write, together)},
        )

    def _write(self, document: Document, keys_only: bool, plan: export.Plan) -> None:
        session = self._session

        def done(_: None) -> None:
            if not keys_only:
                session.exported = document.drawing
            names = ", ".join(path.name for path in plan)
            session.tell(f"Exported {names}. Go on drawing, or open the next scan.")

        self._files.call(
            _KIND, partial(export.write, plan, session.grid, session.scan.path, keys_only), done
        )
