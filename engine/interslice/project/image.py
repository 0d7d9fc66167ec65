"""How a project refers to its image, and finds it again."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from interslice import io
from interslice.errors import InputError
from interslice.grid import Grid
from interslice.io.entry import VolumeInfo
from interslice.project.arrays import Fields
from interslice.series import Series
from interslice.volume import Source, Volume

_SAME_PLACE = 1e-4  # Of a millimetre or a voxel, whichever is less. Formats round differently.


class Match(NamedTuple):
    """`volume` is the best there is. `fault` says why that is not the project's image."""

    volume: Volume | None
    fault: str = ""


@dataclass(frozen=True)
class ImageLink:
    """`checksum` is of the voxels' values, so it holds for the same scan in another format.

    `frame` is a digest of the DICOM frame of reference, whose UID itself would name the study.
    """

    source: Source | None
    checksum: str
    frame: str | None

    @staticmethod
    def of(volume: Volume) -> "ImageLink":
        return ImageLink(volume.source, _checksum(volume), _frame(volume.series))

    @staticmethod
    def from_json(fields: Fields, folder: Path) -> "ImageLink":
        source, spacing = None, fields["spacing"] and tuple(map(float, fields["spacing"]))
        if fields["path"] is not None:
            path = Path(os.path.normpath(folder / fields["path"]))
            source = Source(path, int(fields["pick"]), spacing)
        return ImageLink(source, str(fields["sha256"]), fields["frame_sha256"])

    def to_json(self, folder: Path) -> Fields:
        """`folder`, the project's, has no links in it."""
        source = self.source
        return {
            "path": _relative(source.path, folder) if source else None,
            "pick": source.pick if source else 1,
            "spacing": source.spacing if source else None,
            "sha256": self.checksum,
            "frame_sha256": self.frame,
        }

    def search(self, grid: Grid, elsewhere: Path | None = None) -> Iterator[Match | None]:
        """Yield None until the last step, which is the result. `grid` is the project's."""
        source = self.source or Source(Path())
        if not (elsewhere or self.source):
            yield Match(None, "It does not say where its image is.")
            return
        path = elsewhere or source.path
        try:
            yield from self._search(grid, source._replace(path=path))
        except InputError as error:
            yield Match(None, f"Its image cannot be opened. {error}")

    def notes_on(self, image: Volume | VolumeInfo) -> list[str]:
        """Refuses another patient's or another examination's scan."""
        if _checksum(image if isinstance(image, Volume) else image.load()) == self.checksum:
            return []
        if self.frame and _frame(image.series) not in (None, self.frame):
            raise InputError(
                "It was drawn on another scan: its frame of reference is not the image's."
            )
        return ["The image is not the one that the project was drawn on: its voxels differ."]

    def _search(self, grid: Grid, source: Source) -> Iterator[Match | None]:
        """Volumes may have been added beside it, so its number is only where to look first."""
        entries = [
            each.with_spacing(source.spacing) if source.spacing and each.takes_spacing else each
            for each in sorted(io.info(source.path), key=lambda each: each.pick != source.pick)
        ]
        likeliest = None
        for entry in (each for each in entries if lies_on(each.grid, grid)):
            yield None
            volume = entry.load()
            if _checksum(volume) == self.checksum:
                yield Match(volume)
                return
            likeliest = likeliest or volume
        change = "its voxels differ" if likeliest else "its size, spacing or position differs"
        fault = f"{source.path} is not the image that it was saved with: {change}."
        yield Match(likeliest or entries[0].load(), fault)


def lies_on(own: Grid, grid: Grid) -> bool:
    is_there = np.allclose(own.affine, grid.affine, 1e-6, _SAME_PLACE * min(*grid.spacing, 1))
    return own.shape == grid.shape and is_there


def _checksum(volume: Volume) -> str:
    digest = hashlib.sha256()
    for pixels in volume.voxels:
        digest.update((pixels.astype("<f4") + np.float32(0)).data)  # The sum has no negative zero.
    return digest.hexdigest()


def _frame(series: Series | None) -> str | None:
    uid = series.tags.get("FrameOfReferenceUID") if series else None
    return hashlib.sha256(str(uid).encode()).hexdigest() if uid else None


def _relative(path: Path, folder: Path) -> str:
    # A link to the image keeps its own name, which gives the format.
    real = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    is_on_another_drive = real.anchor != folder.anchor
    return (real if is_on_another_drive else Path(os.path.relpath(real, folder))).as_posix()
