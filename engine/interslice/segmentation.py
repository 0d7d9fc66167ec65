"""What `fill` returns."""

from collections.abc import Mapping
from functools import cached_property

from interslice.curves import Kind
from interslice.grid import Doubles, Grid
from interslice.labels import merge
from interslice.mesh import Mesh
from interslice.mesh.sheet import sheet_mesh
from interslice.planes import Plane
from interslice.solids import Solid, Solids
from interslice.structures import Document, Structure
from interslice.volume import Volume


class Segment:
    """One label of a `Segmentation`. A slice is a pair of its axis and its index."""

    def __init__(self, structure: Structure, solid: Solid, grid: Grid) -> None:
        self._structure, self._solid, self._grid = structure, solid, grid
        self.label, self.name, self.kind = structure.label, structure.name, structure.kind
        self.method = structure.settings.method_for(self.kind)
        self.doubt: dict[Plane, float] = {
            plane: structure.filled[plane].doubt for plane in sorted(structure.filled)
        }
        self.suggestion = structure.suggestion

    @property
    def points(self) -> Doubles | None:
        """A track's point on each slice, in RAS millimetres."""
        return self._structure.track(self._grid) if self.kind is Kind.TRACK else None

    @property
    def length(self) -> float | None:
        """A track's length in millimetres."""
        return self._structure.length(self._grid) if self.kind is Kind.TRACK else None

    @cached_property
    def area(self) -> float | None:
        """A sheet's area in square millimetres."""
        is_sheet = self.kind is Kind.SHEET
        return sheet_mesh(self._structure.lines, self._grid).area if is_sheet else None

    @cached_property
    def mesh(self) -> Mesh:
        from interslice.mesh.choice import mesh_of  # Importing `interslice` must not load VTK.

        return mesh_of(self._structure, self._solid.masks, self._grid)


class Segmentation(Volume):
    """The labels of a filled document, with a `Segment` for each in `structures`."""

    def __init__(self, document: Document, grid: Grid) -> None:
        solids = Solids(grid).of(document)
        notes = [
            f"Label {each.label} has no empty slice between two drawn ones, so it stays as drawn."
            for each in document.drawn
            if not (each.filled or each.cuts or each.voxels)
        ]
        notes += [
            f"Nothing is left of label {label}: all of the structure is on one side of the sheet."
            for label, solid in solids.items()
            if not any(mask.area for mask in solid.masks.values())
        ]
        super().__init__(merge(grid, solids).voxels, grid=grid, notes=notes)
        self.structures: Mapping[int, Segment] = {
            each.label: Segment(each, solids[each.label], grid) for each in document.drawn
        }
