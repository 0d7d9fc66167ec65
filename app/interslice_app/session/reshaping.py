"""Runs operations on whole structures in turn, off the GUI thread, once their fills are whole."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from interslice.document import Document
from interslice.grid import Axis
from interslice.planes import Masks, across, voxel_count
from interslice_app.jobs import Worker
from interslice_app.numerals import readable

if TYPE_CHECKING:
    from interslice_app.session.state import Session


@dataclass(frozen=True)
class Operation:
    """`apply` takes the voxels of each of `labels`. Its result replaces the first, unless there is
    a `new_name` for it. `action` names the undo step.
    """

    action: str
    labels: tuple[int, ...]
    apply: Callable[..., Masks]
    new_name: str | None = None


class Reshaper:
    def __init__(self, session: "Session", on_error: Callable[[Exception], object]) -> None:
        def fail(error: Exception) -> None:
            self.cancel()
            on_error(error)

        self._session, self._worker = session, Worker("operations", fail, session.wake)
        self._waiting: deque[Operation] = deque()

    @property
    def action(self) -> str | None:
        """The latest operation that has yet to end."""
        return self._waiting[-1].action if self._waiting else None

    def submit(self, operation: Operation) -> None:
        session = self._session
        if operation.new_name or session.may_edit(operation.labels[0]):
            self._waiting.append(operation)
            session.complete()

    def take_back(self) -> bool:
        """Drop the latest operation that has yet to end. Returns whether there was one."""
        if len(self._waiting) > 1:
            self._waiting.pop()
            return True
        return self.cancel()

    def cancel(self) -> bool:
        had_any = bool(self._waiting)
        self._waiting.clear()
        self._worker.cancel(Operation)
        self._session.touch()
        return had_any

    def close(self) -> None:
        self._worker.close()

    def tick(self) -> None:
        self._worker.drain()
        if not (self._waiting and self._worker.is_idle):
            return
        session, operation = self._session, self._waiting[0]
        document, drawn = session.document, {each.label for each in session.document.drawn}
        if not drawn.issuperset(operation.labels):
            self._waiting.popleft()
            session.tell("Nothing was changed, because the structure is empty.")
        elif document.is_complete:
            done = partial(self._finish, operation, document)
            self._worker.call(Operation, partial(_run, operation, document), done)
        elif session.background.is_stopped:
            self.cancel()
            session.tell("Nothing was changed, because filling was stopped.")

    def _finish(self, operation: Operation, start: Document, result: tuple[Masks, Masks]) -> None:
        """If its structures were edited meanwhile, it stays in line and runs again."""
        session, document, (before, after) = self._session, self._session.document, result
        if any(_basis(start, label) != _basis(document, label) for label in operation.labels):
            return
        self._waiting.popleft()
        if not after:
            session.tell("Nothing was changed, because nothing would be left.")
            return
        if after == before and not operation.new_name:
            session.tell("That changes no voxel.")
            return
        structure, note = document.structures[operation.labels[0]], ""
        if operation.new_name:
            structure = replace(document.blank_structure(), name=operation.new_name)
        else:
            note = " Its curves are voxels now; K makes curves again." * bool(structure.curves)
            # The parts of a cut are each other's remainder, so none can change by itself.
            for each in document.group(structure):
                document = document.with_structure(each.as_voxels(_masks(start, each.label)))
        document = document.with_structure(structure.as_voxels(after))
        if session.commit(operation.action, document, structure.label):
            was, now = (readable(session.grid.millilitres(voxel_count(each))) for each in result)
            session.tell(f"{structure.name}: {now} mL, from {was} mL.{note}")


def _run(operation: Operation, document: Document) -> tuple[Masks, Masks]:
    masks = [_masks(document, label) for label in operation.labels]
    return masks[0], operation.apply(*masks)


def _basis(document: Document, label: int) -> object:
    return label in document.structures and document.basis(document.structures[label])


def _masks(document: Document, label: int) -> Masks:
    return across(Axis.K, document.shown_masks(document.structures[label]))
