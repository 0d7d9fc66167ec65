"""One structure, as an immutable value that undo snapshots share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.curves.polyline import arc_lengths, orient_like
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve, Kind
from interslice.errors import InputError
from interslice.image.grid import Axis, Grid
from interslice.masks.slice_mask import EMPTY
from interslice.masks.stack import MaskStack, SliceIndex, StructureMask, reslice, union
from interslice.model.fill_options import FillOptions, Method
from interslice.model.gaps import FilledSlice, Gap, line_gaps, region_gaps, suggest_slice
from interslice.model.provenance import Provenance

MAX_WIDTH_MM = 100


def default_name(label: int) -> str:
    return f"Structure {label}"


class Drawing(NamedTuple):
    """All that the user chose for a structure, from which its voxels follow."""

    curves: Mapping[SliceIndex, tuple[Curve, ...]]
    ends: frozenset[SliceIndex]
    settings: FillOptions
    width: float
    cuts: int | None
    voxels: MaskStack


@dataclass(frozen=True, eq=False)
class Structure:
    """`keys` are the pixels of `curves`. `filled` catches up with `gaps` as results arrive.

    `ends` are slices that a region does not reach. `width` is a sheet's thickness or a track's
    diameter, in millimetres. A sheet that `cuts` a label takes one side of that structure.
    `voxels` belong to a region as they are, as accepted vessels do; its curves add to them.
    `imported` is what it came with from a DICOM file.
    """

    label: int
    name: str
    colour: str = ""
    curves: Mapping[SliceIndex, tuple[Curve, ...]] = field(default_factory=dict)
    keys: MaskStack = field(default_factory=dict)
    ends: frozenset[SliceIndex] = frozenset()
    settings: FillOptions = field(default_factory=FillOptions)
    width: float = 0
    cuts: int | None = None
    voxels: MaskStack = field(default_factory=dict)
    imported: Provenance | None = None
    gaps: tuple[Gap, ...] = ()
    filled: Mapping[SliceIndex, FilledSlice] = field(default_factory=dict)
    is_visible: bool = True
    is_locked: bool = False

    @property
    def kind(self) -> Kind:
        return next((curves[0].kind for curves in self.curves.values()), Kind.REGION)

    @property
    def axes(self) -> set[Axis]:
        """The axes along which it has keys."""
        return {plane.axis for plane in self.keys}

    @property
    def drawing(self) -> Drawing:
        return Drawing(self.curves, self.ends, self.settings, self.width, self.cuts, self.voxels)

    @property
    def is_empty(self) -> bool:
        return not (self.keys or self.voxels)

    @property
    def is_editable(self) -> bool:
        return self.is_visible and not self.is_locked

    @property
    def is_thin(self) -> bool:
        """Whether it is a sheet or a track that is neither widened nor used to cut."""
        return self.kind is not Kind.REGION and not self.width and not self.cuts

    @property
    def fills(self) -> MaskStack:
        return {plane: each.mask for plane, each in self.filled.items() if each.mask}

    @cached_property
    def masks(self) -> MaskStack:
        return union({**self.fills, **self.keys}, self.voxels)

    @property
    def structure_mask(self) -> StructureMask:
        """Accepted voxels count as drawn, or an organ's key slices would cut its vessels."""
        return StructureMask(union(self.keys, self.voxels), self.fills)

    @cached_property
    def lines(self) -> dict[SliceIndex, Float64Array]:
        """A sheet's or a track's line on each slice, in order, and all running the same way."""
        found = {plane: each.line for plane, each in self.filled.items() if each.line is not None}
        if self.kind is not Kind.REGION:
            found |= {plane: self.curves[plane][0].outline for plane in self.keys}
        lines: dict[SliceIndex, Float64Array] = {}
        for plane in sorted(found):
            lines[plane] = orient_like(found[plane], next(reversed(lines.values()), found[plane]))
        return lines

    @cached_property
    def suggestion(self) -> SliceIndex | None:
        """The slice on which another curve would help most."""
        return suggest_slice(self.filled.values())

    def track(self, grid: Grid) -> Float64Array:
        """A track's point on each slice, in RAS millimetres."""
        return grid.to_space(
            np.vstack([plane.to_voxel_points(line) for plane, line in self.lines.items()])
        )

    def length(self, grid: Grid) -> float:
        return float(arc_lengths(self.track(grid))[-1])

    def check_pairs_with(self, plane: SliceIndex, curve: Curve) -> None:
        """Refuse a curve that cannot be joined to those drawn so far."""
        other = next(iter(self.curves), None)
        if other is None and not self.voxels:
            return
        if curve.kind is not self.kind:
            raise InputError(
                f"{curve.kind.description.capitalize()} cannot be joined to "
                f"{self.kind.description}. "
                "Make it a structure of its own."
            )
        if curve.kind is not Kind.REGION and other and other.axis is not plane.axis:
            raise InputError(
                f"The slices of a {self.kind} must be parallel. Draw them all in the same view."
            )

    def check_method(self) -> None:
        if self.settings.method is Method.REGIONS and self.kind is not Kind.REGION:
            raise InputError(
                f"Label {self.label} is a {self.kind}, and the method regions needs closed "
                "curves. Leave the method out, or use paths or shape."
            )

    def with_curves(self, plane: SliceIndex, curves: tuple[Curve, ...], grid: Grid) -> "Structure":
        """Replace one slice's curves. Outdated slices stay, to be shown until they are refilled."""
        mask = rasterise(curves, grid.slice_shape(plane.axis))
        drawn = {where: each for where, each in {**self.curves, plane: curves}.items() if each}
        keys = {where: each for where, each in {**self.keys, plane: mask}.items() if each.area}
        return replace(self, curves=drawn, keys=keys, ends=self.ends - {plane}).with_gaps()

    def with_gaps(self) -> "Structure":
        """Bring `gaps` into step with the keys, the ends and the settings."""
        if self.kind is Kind.REGION:
            ends = frozenset(plane for plane in self.ends if plane.axis in self.axes)
            gaps = region_gaps({**dict.fromkeys(ends, EMPTY), **self.keys}, self.settings)
        else:
            ends, curves = frozenset(), {plane: self.curves[plane][0] for plane in self.keys}
            gaps = line_gaps(curves, self.keys, self.settings)
        wanted = {where for gap in gaps for where in gap.planes}
        filled = {where: each for where, each in self.filled.items() if where in wanted}
        cuts = self.cuts if self.kind is Kind.SHEET else None
        return replace(self, ends=ends, cuts=cuts, gaps=tuple(gaps), filled=filled)

    def as_voxels(self, masks: MaskStack) -> "Structure":
        """A region of just these voxels, with no curves."""
        blank = replace(self, curves={}, keys={}, width=0, voxels=reslice(Axis.K, masks))
        return blank.with_gaps()

    def with_slices(self, slices: Iterable[FilledSlice]) -> "Structure":
        return replace(self, filled={**self.filled, **{each.plane: each for each in slices}})

    def without_outdated(self) -> "Structure":
        current = {plane: each for plane, each in self.filled.items() if each.gap in self.gaps}
        return replace(self, filled=current)

    def unfilled_gaps(self) -> list[Gap]:
        return list(self._unfilled_gaps)

    @cached_property
    def _unfilled_gaps(self) -> list[Gap]:
        return [
            gap
            for gap in self.gaps
            if any(
                plane not in self.filled or self.filled[plane].gap != gap for plane in gap.planes
            )
        ]
