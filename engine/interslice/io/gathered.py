"""The structures of a segmentation file, as its reader gathers them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from interslice.document import Document
from interslice.errors import InputError
from interslice.grid import Grid
from interslice.imported import Imported
from interslice.label_boxes import MAX_LABELS
from interslice.masks import Bools
from interslice.placement import moved
from interslice.planes import Masks
from interslice.structures import MAX_LABEL, Structure, default_name

CLIPPED = "Part of it lies outside the image, and is cut off there."


@dataclass
class Gathered:
    """`is_clipped` says that voxels were outside `grid`."""

    grid: Grid
    structures: list[Structure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: tuple[Path, ...] = ()
    is_resampled: bool = False
    is_clipped: bool = False

    def add(
        self,
        label: int,
        name: str,
        colour: Iterable[float] | None,
        masks: Masks,
        imported: Imported | None = None,
    ) -> None:
        """`colour` is red, green and blue from 0 to 255."""
        if len(self.structures) == MAX_LABELS:
            raise InputError(f"It holds more than the limit of {MAX_LABELS} structures.")
        channels = [min(max(round(each), 0), 255) for each in colour or ()]
        code = "#" + bytes(channels).hex() if len(channels) == 3 else ""
        self.structures.append(Structure(label, name, code, voxels=masks, imported=imported))

    def placed(self, box: tuple[slice, ...], inside: Bools, own: Grid) -> Masks:
        """The voxels within a box of the grid `own`, put on this one."""
        masks, is_resampled, is_clipped = moved(box, inside, own, self.grid)
        self.is_resampled |= is_resampled
        self.is_clipped |= is_clipped
        return masks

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
    def remarks(self) -> list[str]:
        resampled = "It was not drawn on the image's voxels, and is resampled to the nearest."
        return self.notes + [resampled] * self.is_resampled + [CLIPPED] * self.is_clipped
