"""Undo and redo, as a list of named snapshots."""

from dataclasses import dataclass, replace

from interslice.document import Document

_BUDGET = 256 * 2**20
_BYTES_PER_SLICE = 500  # The objects around its bits.


@dataclass(frozen=True)
class _Snapshot:
    name: str
    document: Document
    added_bytes: int = 0


class History:
    """The oldest snapshots go once they hold more than `budget` bytes between them."""

    def __init__(self, document: Document, budget: int = _BUDGET) -> None:
        self._snapshots = [_Snapshot("", document)]
        self._now = 0
        self._budget = budget

    @property
    def document(self) -> Document:
        return self._snapshots[self._now].document

    @property
    def undo_name(self) -> str | None:
        return self._snapshots[self._now].name if self._now else None

    @property
    def redo_name(self) -> str | None:
        later = self._snapshots[self._now + 1 :]
        return later[0].name if later else None

    def push(self, name: str, document: Document) -> None:
        del self._snapshots[self._now + 1 :]
        if self._now:
            added = _added_bytes(self.document, self._snapshots[-2].document)
            self._snapshots[-1] = replace(self._snapshots[-1], added_bytes=added)
        self._snapshots.append(_Snapshot(name, document))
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
        """Take back the present step, leaving nothing to redo."""
        self.undo()
        del self._snapshots[self._now + 1 :]


def _added_bytes(document: Document, before: Document) -> int:
    added = 0
    for label, structure in document.structures.items():
        earlier = before.structures.get(label)
        if structure is not earlier:
            shared = earlier.masks if earlier else {}
            fresh = [mask for at, mask in structure.masks.items() if shared.get(at) is not mask]
            made = document.made.get(label)
            if made and made.solid is not getattr(before.made.get(label), "solid", None):
                fresh += made.solid.fills.values()
            added += sum(len(mask.bits) + _BYTES_PER_SLICE for mask in fresh)
            for at, each in structure.filled.items():
                if not earlier or earlier.filled.get(at) is not each:
                    added += 0 if each.line is None else each.line.nbytes + _BYTES_PER_SLICE
                    added += 0 if each.rim is None else each.rim.nbytes
                    added += 0 if each.paths is None else each.paths[:, 0].nbytes
    return added
