"""The steps of an export: choose a name, finish the fill, settle overlaps, write."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget

from interslice import io
from interslice.errors import OutputError
from interslice.labels import shared_voxels
from interslice.solids import Solid, Solids
from interslice.structures import Document
from interslice_app.jobs import Worker
from interslice_app.session import export
from interslice_app.session.state import Session
from interslice_app.widgets import dialogs

_KIND = "export"
_Start = Callable[[Path, Document], None]


class Exporter:
    def __init__(self, parent: QWidget, session: Session, files: Worker) -> None:
        self._parent, self._session, self._files = parent, session, files
        self._grid, self._source = session.grid, session.scan.path
        self._waiting: Callable[[], None] | None = None
        self._last_folder: Path | None = None

    @property
    def is_busy(self) -> bool:
        return self._waiting is not None or self.is_writing

    @property
    def is_writing(self) -> bool:
        return self._files.is_running(_KIND)

    def mask(self) -> None:
        start = partial(self._labels, keys_only=False)
        self._choose("Export the mask", "mask.nii.gz", io.VOLUME_ENDINGS, start, needs_fill=True)

    def keys(self) -> None:
        start = partial(self._labels, keys_only=True)
        self._choose("Export the drawn slices", "keys.nii.gz", io.VOLUME_ENDINGS, start)

    def mesh(self) -> None:
        start, title = partial(self._mesh, self._session.structure.label), "Export the mesh"
        self._choose(title, "mesh.stl", io.MESH_ENDINGS, start, needs_fill=True)

    def curves(self) -> None:
        self._choose("Save the curves", "curves.json", io.JSON_ENDINGS, self._curves)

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

    def _choose(
        self, title: str, name: str, endings: Sequence[str], start: _Start, needs_fill: bool = False
    ) -> None:
        """The scan's own name is often the patient's, so `name` is offered instead."""

        def begin(path: Path) -> None:
            if self._session.document.drawn:
                start(path, self._session.document)
            else:
                self._session.tell("Nothing was exported, because nothing is drawn.")

        def chosen(path: Path) -> None:
            self._last_folder = path.parent
            try:
                io.check_target(path, endings)
            except OutputError as error:
                dialogs.show_error(self._parent, error)
                return
            if needs_fill:
                self._session.resume()
                self._waiting = partial(begin, path)
            else:
                begin(path)

        folder = self._last_folder or (self._source.parent if self._source else Path.cwd())
        patterns = " ".join(f"*{ending}" for ending in endings)
        dialog = QFileDialog(self._parent, title, str(folder), f"Files ({patterns})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(name.partition(".")[2])
        dialog.selectFile(name)
        dialogs.choose_path(dialog, chosen)

    def _mesh(self, label: int, path: Path, document: Document) -> None:
        if all(each.label != label for each in document.drawn):
            self._session.tell("Nothing was exported, because that structure is gone.")
            return
        write = partial(export.write_mesh, path, document, label, self._grid, self._source)
        self._write(write, [path], kept=None)

    def _curves(self, path: Path, document: Document) -> None:
        write = partial(export.write_curves, path, document, self._grid, self._source)
        self._write(write, [path], document)

    def _labels(self, path: Path, document: Document, keys_only: bool) -> None:
        def gather() -> tuple[dict[int, Solid], int]:
            solids = export.keys_of(document) if keys_only else Solids(self._grid).of(document)
            return solids, shared_voxels(self._grid, [each.masks for each in solids.values()])

        kept = None if keys_only else document
        self._files.call(_KIND, gather, lambda found: self._plan(path, kept, *found))

    def _plan(
        self, path: Path, kept: Document | None, solids: dict[int, Solid], shared: int
    ) -> None:
        def write(plan: export.Plan) -> None:
            self._write(partial(export.write_labels, plan, self._grid, self._source), plan, kept)

        together = {path: solids}
        if not shared:
            write(together)
            return
        apart = export.file_per_structure(path, solids)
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

    def _write(
        self, work: Callable[[], None], paths: Iterable[Path], kept: Document | None
    ) -> None:
        """`kept` is the document that these files hold in full, if they do."""
        session = self._session

        def done(_: None) -> None:
            if kept:
                session.exported = kept.drawing
            names = ", ".join(path.name for path in paths)
            session.tell(f"Exported {names}. Go on drawing, or open the next scan.")

        self._files.call(_KIND, work, done)
