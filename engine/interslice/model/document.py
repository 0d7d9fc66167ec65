"""All the work on one scan, as an immutable value that undo snapshots share."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from interslice._typing import Point
from interslice.curves.polyline import arc_lengths
from interslice.curves.spline import Kind
from interslice.image.grid import Grid
from interslice.masks.labelmap import MAX_LABEL
from interslice.masks.stack import MaskStack, SliceIndex, StructureMask
from interslice.model.colours import distinct_colour
from interslice.model.structure import Drawing, Structure, default_name


def spare_labels(first: int, taken: Container[int]) -> Iterator[int]:
    """From `first` on and, past the highest that a label can be, from 1."""
    return (n for n in chain(range(first, MAX_LABEL + 1), count(1)) if n not in taken)


class Ruler(NamedTuple):
    plane: SliceIndex
    start: Point
    end: Point

    def length(self, grid: Grid) -> float:
        """In millimetres."""
        ends = grid.to_space(self.plane.to_voxel_points(np.array([self.start, self.end], float)))
        return float(arc_lengths(ends)[-1])


class CachedMask(NamedTuple):
    """A widened or cut structure's voxels, and the `Document.cache_key` of their inputs."""

    cache_key: object
    structure_mask: StructureMask


@dataclass(frozen=True, eq=False)
class Document:
    """Structures by label number. A new one never takes the number of a deleted one.

    `mask_cache` catches up with the structures that are not plain, as results arrive.
    """

    structures: Mapping[int, Structure] = field(default_factory=dict)
    next_label: int = 1
    rulers: tuple[Ruler, ...] = ()
    mask_cache: Mapping[int, CachedMask] = field(default_factory=dict)

    def blank_structure(self) -> Structure:
        """The next one to draw, which it does not hold yet."""
        label = next(spare_labels(self.next_label, self.structures))
        colours = [each.colour for each in self.structures.values() if each.colour]
        return Structure(label, default_name(label), distinct_colour(label, colours))

    def with_blank(self) -> "Document":
        """There must always be a structure to draw."""
        return self if self.structures else self.with_structure(self.blank_structure())

    def with_structure(self, structure: Structure) -> "Document":
        structures = {**self.structures, structure.label: structure}
        next_label = max(self.next_label, structure.label + 1)
        return replace(self, structures=structures, next_label=next_label)

    def without(self, label: int) -> "Document":
        kept = {n: each for n, each in self.structures.items() if n != label}
        return replace(self, structures=kept).without_dangling_cuts()

    def relabelled(self, old: int, new: int) -> "Document":
        moved = [
            replace(each, label=new if n == old else n, cuts=new if each.cuts == old else each.cuts)
            if old in (n, each.cuts)
            else each
            for n, each in self.structures.items()
        ]
        structures = {each.label: each for each in moved}
        return replace(self, structures=structures, next_label=max(self.next_label, new + 1))

    @property
    def dangling_cuts(self) -> list[Structure]:
        """The sheets that cut what is no region."""
        regions = {None, *(each.label for each in self.regions)}
        return [each for each in self.structures.values() if each.cuts not in regions]

    def without_dangling_cuts(self) -> "Document":
        freed = {each.label: replace(each, cuts=None) for each in self.dangling_cuts}
        return replace(self, structures={**self.structures, **freed})

    def is_uncut_region(self, structure: Structure) -> bool:
        """Whether its own keys and filled slices are all there is to its voxels."""
        return structure.kind is Kind.REGION and structure.label not in self._cut_labels

    @cached_property
    def _cut_labels(self) -> set[int | None]:
        return {structure.cuts for structure in self.drawn}

    def group(self, structure: Structure) -> list[Structure]:
        """Itself, or a region with all the sheets that cut it, whose voxels go together."""
        whole = structure.cuts or structure.label
        return [each for each in self.structures.values() if whole in (each.label, each.cuts)]

    def cache_key(self, structure: Structure) -> object:
        """All that its voxels depend on."""
        return [(each.label, each.drawing, each.filled) for each in self.group(structure)]

    def structure_mask(self, structure: Structure) -> StructureMask | None:
        """Its voxels, unless they have yet to be widened or cut."""
        if self.is_uncut_region(structure):
            return structure.structure_mask
        made = self.mask_cache.get(structure.label)
        return made.structure_mask if made and made.cache_key == self.cache_key(structure) else None

    def shown_masks(self, structure: Structure) -> MaskStack:
        """Voxels for display. Those that are widened or cut may lag an edit."""
        if self.is_uncut_region(structure) or structure.label not in self.mask_cache:
            return structure.masks
        return self.mask_cache[structure.label].structure_mask.masks

    def cache_entries(self, structure_masks: Mapping[int, StructureMask]) -> dict[int, CachedMask]:
        return {
            each.label: CachedMask(self.cache_key(each), structure_masks[each.label])
            for each in self.drawn
            if each.label in structure_masks and not self.is_uncut_region(each)
        }

    def without_outdated(self) -> "Document":
        structures = {
            n: each.without_outdated() if each.unfilled_gaps() else each
            for n, each in self.structures.items()
        }
        made = {
            n: self.mask_cache[n]
            for n, e in structures.items()
            if n in self.mask_cache and self.structure_mask(e)
        }
        return replace(self, structures=structures, mask_cache=made)

    @cached_property
    def is_filled(self) -> bool:
        return not any(each.unfilled_gaps() for each in self.drawn)

    @cached_property
    def has_all_masks(self) -> bool:
        return all(self.is_uncut_region(each) or self.structure_mask(each) for each in self.drawn)

    @property
    def is_complete(self) -> bool:
        return self.is_filled and self.has_all_masks

    def lock_on(self, structure: Structure) -> Structure | None:
        """A locked structure whose voxels an edit of this one would change."""
        return next((each for each in self.group(structure) if each.is_locked), None)

    def lock_against(self, changed: "Document") -> Structure | None:
        """A locked structure that would lose its number, or get other voxels."""
        for each in self.structures.values():
            now = changed.structures.get(each.label)
            if each.is_locked and not (now and changed._drawings(now) == self._drawings(each)):
                return each
        return None

    def _drawings(self, structure: Structure) -> list[Drawing]:
        return [each.drawing for each in self.group(structure)]

    @property
    def regions(self) -> list[Structure]:
        return [structure for structure in self.drawn if structure.kind is Kind.REGION]

    @property
    def drawn(self) -> list[Structure]:
        return [structure for structure in self.structures.values() if not structure.is_empty]

    @property
    def saved_structures(self) -> list[Structure]:
        """Also those that came in with no voxels, such as a plan's reference points."""
        return [each for each in self.structures.values() if each.imported or not each.is_empty]

    @cached_property
    def work(self) -> object:
        """What the user would miss. Arriving results and hiding a structure leave it equal."""
        kept = self.saved_structures
        return [(e.label, e.name, e.colour, e.is_locked, e.drawing) for e in kept], self.rulers
