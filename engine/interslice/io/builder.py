"""The structures of a segmentation file, as its reader gathers them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np

from interslice._typing import BoolArray
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.grid import Grid
from interslice.masks.labelmap import MAX_LABEL, MAX_LABELS
from interslice.masks.placement import resample_to_grid
from interslice.masks.stack import MaskStack, to_array, voxel_count
from interslice.model.document import Document
from interslice.model.provenance import Provenance
from interslice.model.structure import Structure, default_name

CLIPPED = "Part of it lies outside the image, and is cut off there."
_NOTABLE_CHANGE = 0.01


def check_count(structures: int) -> None:
    if structures > MAX_LABELS:
        raise InputError(f"It holds more than the limit of {MAX_LABELS} structures.")


@dataclass
class SegmentationBuilder:
    """`is_clipped` says that voxels were outside `grid`.

    `volume_change` is the largest share by which resampling has changed a structure.
    """

    grid: Grid
    structures: list[Structure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: tuple[Path, ...] = ()
    is_resampled: bool = False
    is_clipped: bool = False
    volume_change: float = 0

    def add(
        self,
        label: int,
        name: str,
        colour: Iterable[float] | None,
        masks: MaskStack,
        imported: Provenance | None = None,
    ) -> None:
        """`colour` is red, green and blue from 0 to 255."""
        check_count(len(self.structures) + 1)
        channels = [min(max(round(each), 0), 255) for each in colour or ()]
        code = "#" + bytes(channels).hex() if len(channels) == 3 else ""
        self.structures.append(Structure(label, name, code, voxels=masks, imported=imported))

    def placed(self, box: Box, inside: BoolArray, own: Grid) -> MaskStack:
        """The voxels within a box of the grid `own`, put on this one."""
        masks, is_resampled, is_clipped = resample_to_grid(box, inside, own, self.grid)
        self.is_resampled |= is_resampled
        self.is_clipped |= is_clipped
        if is_resampled and not is_clipped and (count := int(np.count_nonzero(inside))):
            change = self.grid.millilitres(voxel_count(masks)) / own.millilitres(count) - 1
            self.volume_change = max(self.volume_change, change, key=abs)
        return masks

    def moved(self, masks: MaskStack, own: Grid) -> MaskStack:
        """The same for slices across k."""
        return masks if own.matches(self.grid) else self.placed(*to_array(masks), own)

    def document(self) -> Document:
        """Structures keep their numbers, unless one is taken or is no label."""
        if self.is_clipped and not any(each.voxels for each in self.structures):
            raise InputError("It lies outside the image. Was it drawn on another one?")
        wanted = {each.label for each in self.structures}
        spare = (n for n in count(1) if n not in wanted)
        document = Document()
        for each in self.structures:
            is_free = 0 < each.label <= MAX_LABEL and each.label not in document.structures
            label = each.label if is_free else next(spare)
            name = each.name.strip() or default_name(label)
            document = document.with_structure(replace(each, label=label, name=name))
        return document

    @property
    def read_notes(self) -> list[str]:
        resampled = "It was not drawn on the image's voxels, and is resampled."
        if abs(self.volume_change) >= _NOTABLE_CHANGE:
            resampled += f" That changes a structure's volume by {self.volume_change:+.0%}."
        return self.notes + [resampled] * self.is_resampled + [CLIPPED] * self.is_clipped
