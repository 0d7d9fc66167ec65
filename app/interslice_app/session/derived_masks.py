"""Widens a document's sheets and tracks and makes its cuts, one part at a time."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from interslice.image.grid import Grid
from interslice.masks.stack import StructureMask
from interslice.model.derived import iter_derive_masks
from interslice.model.document import Document
from interslice_app.jobs import Worker
from interslice_app.session.history import History
from interslice_app.session.parts import extract_part


class MaskDeriver:
    """`failed` holds the key of each part that could not be made, so that it is passed over."""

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
        return self._history.document is not self._followed

    def follow(self) -> None:
        """Start on the first part that the document lacks."""
        self._followed = document = self._history.document
        lacking = (
            []
            if document.has_all_masks
            else [e for e in document.drawn if not document.structure_mask(e)]
        )
        bases = {each.label: document.cache_key(each) for each in lacking}
        self.failed = [each for each in self.failed if each in bases.values()]
        if label := next(
            (n for n, cache_key in bases.items() if cache_key not in self.failed), None
        ):
            self._make(extract_part(document, [label]), bases[label])
        else:
            self._worker.cancel(self)

    def cancel(self) -> None:
        """The next `follow` starts afresh."""
        self._worker.cancel(self)
        self._followed = None

    def _make(self, part: Document, cache_key: object) -> None:
        def keep(structure_masks: Mapping[int, StructureMask]) -> None:
            now = self._history.document
            kept = {
                e.label: now.mask_cache[e.label] for e in now.drawn if e.label in now.mask_cache
            }
            self._history.amend(replace(now, mask_cache=kept | part.cache_entries(structure_masks)))

        def give_up() -> None:
            self.failed.append(cache_key)
            self.cancel()

        steps, fail = iter_derive_masks(part, self._grid), partial(self._fail, give_up)
        self._worker.submit(self, steps, keep, priority=self._priority, on_error=fail)
