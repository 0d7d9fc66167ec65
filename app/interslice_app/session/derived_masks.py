"""Makes the masks of sheets, tracks and cuts on the compute thread."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from interslice.image.grid import Grid
from interslice.masks.stack import StructureMask
from interslice.model.derived import derive_masks_in_steps
from interslice.model.document import Document
from interslice_app.jobs import Worker
from interslice_app.session.history import History
from interslice_app.session.parts import extract_part


class MaskDeriver:
    """Thickens a document's sheets and tracks and makes its cuts, one part at a time.

    `failed` holds the cache key of each part that could not be made, so that it is passed over.
    `fail` is given a function that gives up the part, and the error.
    """

    def __init__(
        self,
        history: History,
        grid: Grid,
        worker: Worker,
        priority: int,
        fail: Callable[[Callable[[], object], Exception], object],
    ) -> None:
        self._history, self._grid, self._fail = history, grid, fail
        self._worker, self._priority = worker, priority
        self._followed: Document | None = None
        self.failed: list[object] = []

    @property
    def is_running(self) -> bool:
        return self._worker.is_running(self)

    @property
    def is_behind(self) -> bool:
        """Whether the document has changed since the last `follow`."""
        return self._history.document is not self._followed

    def follow(self) -> None:
        """Start on the first part that the document lacks."""
        self._followed = document = self._history.document
        drawn = [] if document.has_all_masks else document.drawn_structures
        lacking = {
            structure.label: document.cache_key(structure)
            for structure in drawn
            if not document.structure_mask(structure)
        }
        self.failed = [key for key in self.failed if key in lacking.values()]
        if label := next((label for label, key in lacking.items() if key not in self.failed), None):
            self._make(extract_part(document, [label]), lacking[label])
        else:
            self._worker.cancel(self)

    def cancel(self) -> None:
        """Stop, and have the next `follow` start afresh."""
        self._worker.cancel(self)
        self._followed = None

    def _make(self, part: Document, cache_key: object) -> None:
        def keep(derived: Mapping[int, StructureMask]) -> None:
            document = self._history.document
            kept = {
                structure.label: document.mask_cache[structure.label]
                for structure in document.drawn_structures
                if structure.label in document.mask_cache
            }
            self._history.amend(replace(document, mask_cache=kept | part.cache_entries(derived)))

        def give_up() -> None:
            self.failed.append(cache_key)
            self.cancel()

        steps, fail = derive_masks_in_steps(part, self._grid), partial(self._fail, give_up)
        self._worker.call_in_steps(self, steps, keep, fail, priority=self._priority)
