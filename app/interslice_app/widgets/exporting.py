"""The steps of an export: choose what and where, finish the fill, settle overlaps, write."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget

from interslice.errors import OutputError
from interslice.exporting import SMALLEST, Export, OverlapError
from interslice.io import names
from interslice.structures import Document
from interslice_app.jobs import Worker
from interslice_app.session import export
from interslice_app.session.export import Request
from interslice_app.session.state import Session
from interslice_app.widgets import dialogs
from interslice_app.widgets.export_dialog import FIRST_FORMAT, FIRST_MESH_FORMAT, ExportDialog

_KIND = "export"


class Exporter:
    def __init__(self, parent: QWidget, session: Session, files: Worker) -> None:
        self._parent, self._session, self._files = parent, session, files
        self._scan = session.scan.volume
        self._waiting: Callable[[], None] | None = None
        self._folder = session.scan.path.parent if session.scan.path else Path.cwd()
        self._last_format = FIRST_FORMAT

    @property
    def is_busy(self) -> bool:
        return self._waiting is not None or self.is_writing

    @property
    def is_writing(self) -> bool:
        return self._files.is_running(_KIND)

    def anything(self) -> None:
        self._ask(self._last_format, None)

    def mesh(self) -> None:
        self._ask(FIRST_MESH_FORMAT, self._session.structure.label)

    def curves(self) -> None:
        def write(path: Path) -> None:
            document = self._session.document
            if document.drawn:
                work = partial(export.write_curves, path, document, self._scan)
                self._files.call(_KIND, work, lambda _: self._done(document, path.name))
            else:
                self._session.tell("Nothing was saved, because nothing is drawn.")

        self._choose("Save the curves", "curves", names.JSON, write)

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

    def _ask(self, first_format: str, only: int | None) -> None:
        def name_the_file(request: Request) -> None:
            if not request.is_mesh:
                self._last_format = dialog.format.currentText()
            stem = "mesh" if request.is_mesh else "keys" if request.keys_only else "mask"
            start = partial(self._after_fill, request)
            self._choose("Export", request.choices.format or stem, request.endings, start)

        dialog = ExportDialog(self._parent, self._session, first_format, only, name_the_file)
        dialog.open()

    def _choose(
        self, title: str, stem: str, endings: Sequence[str], start: Callable[[Path], None]
    ) -> None:
        """The scan's own name is often the patient's, so `stem` is offered instead."""

        def chosen(path: Path) -> None:
            self._folder = path.parent
            try:
                names.check_target(path, endings)
            except OutputError as error:
                dialogs.show_error(self._parent, error)
            else:
                start(path)

        patterns = " ".join(f"*{ending}" for ending in endings)
        dialog = QFileDialog(self._parent, title, str(self._folder), f"Files ({patterns})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(endings[0][1:])
        dialog.selectFile(stem + endings[0])
        dialogs.choose_path(dialog, chosen)

    def _after_fill(self, request: Request, path: Path) -> None:
        if request.keys_only:
            self._plan(request, path, self._session.document)
        else:
            self._session.resume()
            self._waiting = lambda: self._plan(request, path, self._session.document)

    def _plan(self, request: Request, path: Path, document: Document) -> None:
        def work() -> Export | OverlapError:
            try:
                return export.plan_for(request, path, document, self._scan)
            except OverlapError as overlap:
                return overlap

        def arrive(planned: Export | OverlapError) -> None:
            if isinstance(planned, OverlapError):
                self._settle_overlap(planned.shared, request, path, document)
                return
            write = partial(
                self._write, planned, document if request.holds_all_of(document) else None
            )
            # The file dialog has asked about the name that was typed, and about no other.
            replaced = [each.name for each in planned.files if each != path and each.exists()]
            if replaced:
                question = f"These files exist: {', '.join(replaced)}. Replace them?"
                dialogs.ask(self._parent, "Replace files", question, {"Replace": write})
            else:
                write()

        self._files.call(_KIND, work, arrive)

    def _settle_overlap(
        self, shared: int, request: Request, path: Path, document: Document
    ) -> None:
        listed = [each.label for each in document.drawn if each.label in request.labels]
        if request.keys_only:
            listed = [label for label in listed if document.structures[label].keys]
        ways = {
            "A file per structure": replace(request.choices, split=True),
            "Smaller on top": replace(request.choices, order=SMALLEST),
            "First in the list on top": replace(request.choices, order=listed),
        }
        dialogs.ask(
            self._parent,
            "Structures overlap",
            f"{shared:,} voxels belong to more than one structure, and this format holds one "
            "label per voxel.\n\nA file per structure keeps them all. In one file, the structure "
            "on top takes them.",
            {
                text: partial(self._plan, replace(request, choices=choices), path, document)
                for text, choices in ways.items()
            },
        )

    def _write(self, planned: Export, kept: Document | None) -> None:
        def work() -> list[str]:
            planned.write()
            return [f"{path.name}: {mesh.report}" for path, mesh in planned.meshes.items()]

        def done(reports: list[str]) -> None:
            is_brief = len(reports) < 2 and not planned.notes
            first, *others = reports if reports and is_brief else [e.name for e in planned.files]
            self._done(kept, f"{first} and {len(others)} more" if others else first)
            if not is_brief:
                dialogs.inform(self._parent, "Exported", [*reports, *planned.notes])

        self._files.call(_KIND, work, done)

    def _done(self, kept: Document | None, written: str) -> None:
        """`kept` is the document that the files hold in full, if they do."""
        if kept:
            self._session.exported = kept.drawing
        self._session.tell(f"Exported {written}. Go on drawing, or open the next scan.")
