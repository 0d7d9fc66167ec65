"""Where the structures meet a view's slice."""

from dataclasses import dataclass
from functools import cached_property

from interslice._typing import Float64Array
from interslice.curves.contours import outline_edges
from interslice.image.grid import Axis
from interslice.masks.sections import SectionReader
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice_app.session.session import Session


@dataclass(frozen=True)
class Section:
    """One structure on the slice. It is not outlined where a curve or a line stands for that."""

    name: str
    colour: str
    mask: SliceMask
    is_outlined: bool

    @cached_property
    def edges(self) -> Float64Array:
        return outline_edges(self.mask)


class SectionCache:
    """Cuts again only the structures whose voxels have changed, unless the slice has."""

    def __init__(self, session: Session, axis: Axis) -> None:
        self._session, self._axis = session, axis
        self._plane: SliceIndex | None = None
        self._cuts: dict[int, tuple[SectionReader, Section]] = {}

    def on(self, plane: SliceIndex) -> tuple[Section, ...]:
        document, earlier = self._session.editor.document, self._cuts
        has_moved, self._plane, self._cuts = plane != self._plane, plane, {}
        for each in self._session.visible_structures:
            masks = document.shown_masks(each)
            cutter, old = earlier.get(each.label, (None, None))
            if not cutter or cutter.masks is not masks:
                cutter, old = SectionReader(masks, self._axis), None
            mask = old.mask if old and not has_moved else cutter.at(plane.slice)
            is_drawn = plane in each.keys and document.is_uncut_region(each) and not each.voxels
            is_line = plane in each.lines and each.is_thin
            new = Section(each.name, each.colour, mask, not (is_drawn or is_line))
            self._cuts[each.label] = cutter, old if old and old == new else new
        return tuple(section for _, section in self._cuts.values() if section.mask.area)
