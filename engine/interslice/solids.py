"""The voxels of a document's structures, once sheets and tracks are widened and cuts are made."""

from collections.abc import Generator

from interslice.curves import Kind
from interslice.cutting import Cut
from interslice.document import Document
from interslice.grid import Grid
from interslice.planes import Masks, Solid
from interslice.structures import Structure
from interslice.widening import widened


class Solids:
    """Makes solids, and remembers the latest sheets and tracks, which are slow to widen."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._widened: dict[Structure, Masks] = {}

    def of(self, document: Document) -> dict[int, Solid]:
        *_, solids = self.steps(document)
        assert solids is not None
        return solids

    def steps(self, document: Document) -> Generator[dict[int, Solid] | None, None, None]:
        """Yield None until the last step, which is the result."""
        drawn = document.drawn
        self._widened = {each: masks for each, masks in self._widened.items() if each in drawn}
        known = {each.label: document.solid(each) for each in drawn}
        solids = {each.label: known[each.label] or each.solid for each in drawn}
        for structure in sorted(drawn, key=lambda each: each.label):
            if known[structure.label]:
                continue
            if structure.cuts:
                cut, whole = Cut(structure.lines, self._grid), solids[structure.cuts]
                keys = yield from cut.split(whole.keys)
                fills = yield from cut.split(whole.fills)
                solids[structure.cuts], solids[structure.label] = map(Solid, keys, fills)
            elif structure.kind is not Kind.REGION:
                if structure not in self._widened:
                    masks = yield from widened(structure.lines, structure.width, self._grid)
                    self._widened[structure] = masks
                solids[structure.label] = Solid(structure.keys, self._widened[structure])
        yield solids
