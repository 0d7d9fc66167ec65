"""Undo and redo, as a list of named snapshots."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count

from interslice.model.document import Document

_BUDGET = 256 * 2**20
_BYTES_PER_SLICE = 500  # The objects around its bits.


@dataclass(frozen=True)
class _Snapshot:
    name: str
    document: Document
    step: int
    identities: Mapping[int, object]
    added_bytes: int = 0


class History:
    """The oldest snapshots go once they hold more than `budget` bytes between them.

    Each structure has an identity, by which work that waits finds it after a change of label.
    """

    def __init__(self, document: Document, budget: int = _BUDGET) -> None:
        self._steps = count()
        identities = {label: object() for label in document.structures}
        self._snapshots = [_Snapshot("", document, next(self._steps), identities)]
        self._now = 0
        self._before_push = self._snapshots, self._now
        self._budget = budget

    @property
    def document(self) -> Document:
        return self._snapshots[self._now].document

    @property
    def step(self) -> int:
        """The present step's number. A later step has a higher one, and none is used twice."""
        return self._snapshots[self._now].step

    @property
    def undo_name(self) -> str | None:
        return self._snapshots[self._now].name if self._now else None

    @property
    def redo_name(self) -> str | None:
        later = self._snapshots[self._now + 1 :]
        return later[0].name if later else None

    def get_identity(self, label: int) -> object:
        return self._snapshots[self._now].identities.get(label)

    def find_label(self, identity: object) -> int | None:
        """None if that structure is gone."""
        identities = self._snapshots[self._now].identities
        return next((label for label, each in identities.items() if each is identity), None)

    def push(
        self, name: str, document: Document, old_labels: Mapping[int, int] | None = None
    ) -> None:
        """`old_labels` gives the old label for each that has changed."""
        identities = {
            label: self.get_identity((old_labels or {}).get(label, label)) or object()
            for label in document.structures
        }
        self._before_push = self._snapshots, self._now
        self._snapshots = self._snapshots[: self._now + 1]
        if self._now:
            added = _count_added_bytes(self.document, self._snapshots[-2].document)
            self._snapshots[-1] = replace(self._snapshots[-1], added_bytes=added)
        self._snapshots.append(_Snapshot(name, document, next(self._steps), identities))
        while sum(each.added_bytes for each in self._snapshots[1:]) > self._budget:
            del self._snapshots[0]
        self._now = len(self._snapshots) - 1

    def amend(self, document: Document) -> None:
        """Change the present snapshot: a gesture goes on, or computed slices arrive."""
        self._snapshots[self._now] = replace(self._snapshots[self._now], document=document)

    def undo(self) -> None:
        self._now = max(self._now - 1, 0)

    def redo(self) -> None:
        self._now = min(self._now + 1, len(self._snapshots) - 1)

    def retract(self) -> None:
        """Take back the last push as if it had never been, so what could be redone still can."""
        self._snapshots, self._now = self._before_push


def _count_added_bytes(document: Document, before: Document) -> int:
    added = 0
    for label, structure in document.structures.items():
        earlier = before.structures.get(label)
        if structure is not earlier:
            shared = earlier.masks if earlier else {}
            fresh = [mask for at, mask in structure.masks.items() if shared.get(at) is not mask]
            made = document.mask_cache.get(label)
            if made and made.structure_mask is not getattr(
                before.mask_cache.get(label), "structure_mask", None
            ):
                fresh += made.structure_mask.fills.values()
            added += sum(len(mask.bits) + _BYTES_PER_SLICE for mask in fresh)
            for at, each in structure.filled.items():
                if not earlier or earlier.filled.get(at) is not each:
                    added += 0 if each.line is None else each.line.nbytes + _BYTES_PER_SLICE
                    added += 0 if each.rim is None else each.rim.nbytes
                    added += 0 if each.paths is None else each.paths[:, 0].nbytes
    return added
