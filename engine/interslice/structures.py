"""The user's work, as immutable values that undo snapshots share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from interslice.curves import Curve, rasterise
from interslice.grid import Grid
from interslice.masks import SliceMask
from interslice.planes import Masks, Plane
from interslice.surfaces.gaps import Gap, find_gaps


class Filled(NamedTuple):
    """A computed slice and the gap that it was computed for."""

    gap: Gap
    mask: SliceMask


@dataclass(frozen=True, eq=False)
class Structure:
    """`keys` and `gaps` follow from `curves`. `filled` catches up as results arrive."""

    label: int
    name: str
    colour: str
    curves: Mapping[Plane, tuple[Curve, ...]] = field(default_factory=dict)
    keys: Masks = field(default_factory=dict)
    gaps: tuple[Gap, ...] = ()
    filled: Mapping[Plane, Filled] = field(default_factory=dict)

    @property
    def fills(self) -> Masks:
        return {plane: each.mask for plane, each in self.filled.items()}

    @property
    def masks(self) -> Masks:
        return {**self.fills, **self.keys}

    def with_curves(self, plane: Plane, curves: tuple[Curve, ...], grid: Grid) -> "Structure":
        """Replace one slice's curves. Outdated slices stay, to be shown until they are refilled."""
        mask = rasterise(curves, grid.slice_shape(plane.axis))
        drawn = {where: each for where, each in {**self.curves, plane: curves}.items() if each}
        keys = {where: each for where, each in {**self.keys, plane: mask}.items() if each.area}
        gaps = tuple(find_gaps(keys))
        wanted = {where for gap in gaps for where in gap.planes}
        filled = {where: each for where, each in self.filled.items() if where in wanted}
        return replace(self, curves=drawn, keys=keys, gaps=gaps, filled=filled)

    def with_slice(self, plane: Plane, filled: Filled) -> "Structure":
        return replace(self, filled={**self.filled, plane: filled})

    def without_outdated(self) -> "Structure":
        current = {plane: each for plane, each in self.filled.items() if each.gap in self.gaps}
        return replace(self, filled=current)

    def unfilled_gaps(self) -> list[Gap]:
        return [
            gap
            for gap in self.gaps
            if any(
                plane not in self.filled or self.filled[plane].gap != gap for plane in gap.planes
            )
        ]


@dataclass(frozen=True, eq=False)
class Document:
    """Structures by label number. A number is never used again after its structure is deleted."""

    structures: Mapping[int, Structure] = field(default_factory=dict)
    next_label: int = 1

    def with_structure(self, structure: Structure) -> "Document":
        structures = {**self.structures, structure.label: structure}
        return Document(structures, max(self.next_label, structure.label + 1))

    def without(self, label: int) -> "Document":
        return replace(self, structures={n: s for n, s in self.structures.items() if n != label})

    @property
    def drawn(self) -> list[Structure]:
        return [structure for structure in self.structures.values() if structure.keys]

    @property
    def drawing(self) -> dict[int, Mapping[Plane, tuple[Curve, ...]]]:
        """What the user drew, from which all the voxels follow."""
        return {structure.label: structure.curves for structure in self.drawn}
