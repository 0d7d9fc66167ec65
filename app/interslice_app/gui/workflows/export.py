"""The steps of an export: choose what and where, finish the fill, settle overlaps, write."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QBuffer
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QWidget

from interslice.errors import OverlapError
from interslice.io import names
from interslice.io.atomic import save_bytes
from interslice.io.export import Export
from interslice.masks.labelmap import SMALLEST
from interslice.model.document import Document
from interslice_app.gui.dialogs import choose_file, messages
from interslice_app.gui.dialogs.export import (
    CONTOUR_FORMAT,
    FIRST_FORMAT,
    FIRST_MESH_FORMAT,
    ExportDialog,
)
from interslice_app.jobs import Worker
from interslice_app.session import export
from interslice_app.session.export import ExportRequest
from interslice_app.session.parts import extract_part
from interslice_app.session.session import Session

_KIND = "export"


class Exporter:
    def __init__(self, parent: QWidget, session: Session, files: Worker) -> None:
        self._parent, self._session, self._files = parent, session, files
        self._scan = session.scan.volume
        self._waiting: Callable[[Document], None] | None = None
        self._identities: list[object] | None = None
        self._last_format: str | None = None

    @property
    def is_busy(self) -> bool:
        return self._waiting is not None or self.is_writing

    @property
    def is_writing(self) -> bool:
        return self._files.is_running(_KIND)

    def export_structures(self) -> None:
        brought = [each.imported for each in self._session.editor.document.structures.values()]
        has_contours = self._scan.series and any(each and each.contours for each in brought)
        self._ask(self._last_format or (CONTOUR_FORMAT if has_contours else FIRST_FORMAT), None)

    def export_mesh(self) -> None:
        self._ask(FIRST_MESH_FORMAT, self._session.editor.structure.label)

    def export_curves(self) -> None:
        def write(path: Path) -> None:
            if (document := self._session.editor.document).drawn:
                self._put(path, partial(export.write_curves, path, document, self._scan))
            else:
                self._session.status.show("Nothing was exported, because nothing is drawn.")

        self._choose("Export the curves", "curves", names.JSON, write)

    def export_table(self) -> None:
        def write(path: Path, document: Document) -> None:
            self._put(path, partial(export.write_table, path, document, self._scan))

        def start(path: Path) -> None:
            self._after_fill(partial(write, path))

        self._choose("Export the statistics", "statistics", names.CSV, start)

    def export_picture(self, picture: QImage) -> None:
        def write(path: Path) -> None:
            picture.save(encoded := QBuffer(), "PNG")
            save_bytes(encoded.data().data(), path)

        def start(path: Path) -> None:
            self._put(path, partial(write, path))

        self._choose("Save a screenshot", "screenshot", names.PNG, start)

    def abandon(self) -> None:
        """Ask nothing more. A file that is being written is still completed."""
        self._waiting = None
        self._files.cancel(_KIND)

    def tick(self) -> None:
        if self._waiting and self._session.is_settled:
            go_on, self._waiting = self._waiting, None
            if (document := extract_part(self._session.editor.document, self._labels)).is_filled:
                go_on(document)
            else:
                why = self._session.scheduler.unfilled_cause
                self._session.status.show(f"Nothing was exported, because {why}.")

    @property
    def _labels(self) -> frozenset[int]:
        """Of what is waited for. They can change meanwhile."""
        if self._identities is None:
            return frozenset(self._session.editor.document.structures)
        return frozenset(
            filter(None, map(self._session.editor.history.find_label, self._identities))
        )

    def _put(self, path: Path, write: Callable[[], None]) -> None:
        self._files.call(_KIND, write, lambda _: self._done(path.name), is_atomic=True)

    def _ask(self, first_format: str, only: int | None) -> None:
        def name_the_file(request: ExportRequest) -> None:
            if not request.is_mesh:
                self._last_format = dialog.format.currentText()
            stem = "mesh" if request.is_mesh else "keys" if request.keys_only else "mask"
            stem = request.choices.format or stem
            self._choose("Export", stem, request.suffixes, partial(start, request))

        def start(request: ExportRequest, path: Path) -> None:
            if request.keys_only:
                self._plan(request, path, self._session.editor.document)
            else:
                self._after_fill(partial(plan_as_now, request, path), request.labels)

        def plan_as_now(request: ExportRequest, path: Path, document: Document) -> None:
            self._plan(replace(request, labels=self._labels), path, document)

        dialog = ExportDialog(self._parent, self._session, first_format, only, name_the_file)
        dialog.open()

    def _choose(
        self, title: str, stem: str, suffixes: Sequence[str], start: Callable[[Path], None]
    ) -> None:
        """The scan's own name is often the patient's, so `stem` is offered instead."""

        def chosen(path: Path) -> None:
            self._session.folder = path.parent
            start(path)

        suggestion = self._session.folder / (stem + suffixes[0])
        choose_file.choose_target(
            self._parent, title, suggestion, suffixes, self._scan.files, chosen
        )

    def _after_fill(
        self, go_on: Callable[[Document], None], labels: frozenset[int] | None = None
    ) -> None:
        """By default it is that of all structures."""
        get_identity = self._session.editor.history.get_identity
        self._identities = None if labels is None else list(map(get_identity, labels))
        self._session.scheduler.complete(self._labels)
        self._session.status.clear()
        self._waiting = go_on

    def _plan(self, request: ExportRequest, path: Path, document: Document) -> None:
        def work() -> tuple[Export | OverlapError, int]:
            try:
                planned = export.plan_export(request, path, document, self._scan)
            except OverlapError as overlap:
                return overlap, 0
            may_be_printed = names.suffix_of(path) == ".stl" and not request.largest_only
            closed = [each for each in planned.meshes.values() if may_be_printed and each.is_closed]
            return planned, max((each.pieces for each in closed), default=0)

        def arrive(result: tuple[Export | OverlapError, int]) -> None:
            planned, pieces = result
            if isinstance(planned, OverlapError):
                self._settle_overlap(planned.shared, request, path, document)
            elif pieces > 1:
                largest = partial(self._plan, replace(request, largest_only=True), path, document)
                choices = {
                    "All pieces": partial(self._confirm, planned, path),
                    "Only the largest": largest,
                }
                text = f"A surface is in {pieces:,} separate pieces, which would print apart."
                messages.ask(self._parent, "Separate pieces", text, choices)
            else:
                self._confirm(planned, path)

        self._files.call(_KIND, work, arrive)

    def _confirm(self, planned: Export, path: Path) -> None:
        """The file dialog has asked about the name that was typed, and about no other."""
        write = partial(self._write, planned)
        if replaced := [each.name for each in planned.files if each != path and each.exists()]:
            question = f"These files exist: {', '.join(replaced)}. Replace them?"
            messages.ask(self._parent, "Replace files", question, {"Replace": write})
        else:
            write()

    def _settle_overlap(
        self, shared: int, request: ExportRequest, path: Path, document: Document
    ) -> None:
        listed = [each.label for each in document.drawn if each.label in request.labels]
        if request.keys_only:
            listed = [label for label in listed if document.structures[label].keys]
        ways = {
            "A file per structure": replace(request.choices, split=True),
            "Smaller on top": replace(request.choices, order=SMALLEST),
            "First in the list on top": replace(request.choices, order=listed),
        }
        messages.ask(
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

    def _write(self, planned: Export) -> None:
        def work() -> list[str]:
            planned.write()
            return [f"{path.name}: {mesh.report}" for path, mesh in planned.meshes.items()]

        def done(reports: list[str]) -> None:
            is_brief = len(reports) < 2 and not planned.notes
            first, *others = reports if reports and is_brief else [e.name for e in planned.files]
            self._done(f"{first} and {len(others)} more" if others else first)
            if not is_brief:
                messages.show_information(self._parent, "Exported", [*reports, *planned.notes])

        self._files.call(_KIND, work, done, is_atomic=True)

    def _done(self, written: str) -> None:
        self._session.status.show(f"Exported {written}.")
