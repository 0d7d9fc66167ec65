"""How a project refers to its image, and finds it again."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from interslice.errors import InputError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Grid
from interslice.image.volume import Source, Volume
from interslice.io import load
from interslice.io.info import VolumeInfo
from interslice.io.project import image_search
from interslice.io.project.arrays import Fields

_SAME_PLACE = 1e-4  # Of a millimetre or a voxel, whichever is less. Formats round differently.


class Match(NamedTuple):
    """`volume` is the best there is. `fault` says why that is not the project's image."""

    volume: Volume | None
    fault: str = ""


@dataclass(frozen=True)
class ImageLink:
    """`checksum` is of the voxels' values, so it holds for the same scan in another format.

    `frame` is a digest of the DICOM frame of reference, whose UID itself would name the study.
    The path of `source` is not saved, since folders are often named after patients. A link that
    was read has it if this computer remembers it, and else only its project's `folder` and `route`.
    """

    source: Source | None
    checksum: str
    frame: str | None
    folder: Path | None = field(default=None, compare=False)
    route: image_search.Route | None = field(default=None, compare=False)
    pick: int = field(default=1, compare=False)
    spacing: Sequence[float] | None = field(default=None, compare=False)

    @staticmethod
    def of(volume: Volume) -> "ImageLink":
        _, pick, spacing = volume.source or Source(Path())
        link = ImageLink(volume.source, _checksum(volume), _frame(volume.series))
        return replace(link, pick=pick, spacing=spacing)

    @staticmethod
    def from_json(fields: Fields, folder: Path) -> "ImageLink":
        options = fields["pick"], fields["spacing"]
        link = ImageLink(
            None, fields["sha256"], fields["frame_sha256"], folder, fields.get("route"), *options
        )
        paths = image_search.remembered(link._key)
        if fields["path"]:  # Versions up to 0.7.0 saved it.
            paths = [Path(os.path.normpath(folder / fields["path"]))]
        path = next(filter(os.path.exists, paths), paths[0] if paths else None)
        return replace(link, source=Source(path, *options)) if path else link

    def to_json(self, folder: Path) -> Fields:
        """`folder`, the project's, has no links in it."""
        return {
            "path": "",
            "route": image_search.route_to(self.source.path, folder) if self.source else None,
            "pick": self.pick,
            "spacing": self.spacing,
            "sha256": self.checksum,
            "frame_sha256": self.frame,
        }

    def remember(self) -> None:
        """On this computer, so that its project finds the image from anywhere."""
        if self.source:
            image_search.remember(self._key, self.source.path)

    def search(self, grid: Grid, elsewhere: Path | None = None) -> Iterator[Match | None]:
        """Yield None until the last step, which is the result. `grid` is the project's."""
        known = elsewhere or (self.source and self.source.path)
        tried: set[tuple[frozenset[Path], str]] = set()
        best = None
        for entry in self._in(elsewhere) if elsewhere else self._candidates():
            if (
                same_geometry(entry.grid, grid)
                and (key := (frozenset(entry.files), entry.title)) not in tried
            ):
                tried.add(key)
                yield None
                for volume in self._readings(entry):
                    best = best or volume
                    # The same voxels as DICOM are better, since DICOM exports need those.
                    if _frame(volume.series) == self.frame or elsewhere:
                        yield Match(volume)
                        return
        yield Match(best) if best else self._fault(grid, known)

    def is_image(self, path: Path) -> bool:
        entries = self._in(path) if os.path.isfile(path) else ()  # noqa: PTH113 (never raises)
        return any(volume for each in islice(entries, 1) for volume in self._readings(each))

    def notes_on(self, image: Volume | VolumeInfo) -> list[str]:
        """Refuses another patient's or another examination's scan."""
        if _checksum(image if isinstance(image, Volume) else image.load()) == self.checksum:
            return []
        if self.frame and _frame(image.series) not in (None, self.frame):
            raise InputError(
                "It was drawn on another scan: its frame of reference is not the image's."
            )
        return ["The image is not the one that the project was drawn on: its voxels differ."]

    @property
    def _key(self) -> str:
        return f"{self.checksum} {self.frame}"

    def _candidates(self) -> Iterator[VolumeInfo]:
        """A copy that has come along with the project goes before the one remembered."""
        folder, route = self.folder, self.route
        paths = image_search.along(route, folder) if folder and route is not None else []
        paths += [self.source.path] if self.source else []
        for path in dict.fromkeys(paths + image_search.remembered(self._key)):
            yield from self._in(path)
        if folder:
            yield from self._versions(image_search.volumes_near(folder))

    def _in(self, path: Path) -> Iterator[VolumeInfo]:
        with suppress(InputError):
            yield from self._versions(self._listed(path))

    def _listed(self, path: Path) -> list[VolumeInfo]:
        """Volumes may have been added beside it, so its number is only where to look first."""
        return sorted(load.info(path), key=lambda each: each.pick != self.pick)

    def _versions(self, entries: Iterable[VolumeInfo]) -> Iterator[VolumeInfo]:
        """Each with the spacing that the user gave, and then as earlier versions read it."""
        for entry in entries:
            yield self._spaced(entry)
            if not entry.formerly:
                continue
            with suppress(InputError):
                old, note = entry.formerly(), "It is read as it was when the project was saved."
                yield self._spaced(
                    replace(old, title=f"{old.title}, as before", read_notes=(note,))
                )

    def _spaced(self, entry: VolumeInfo) -> VolumeInfo:
        return entry.with_spacing(self.spacing) if self.spacing and entry.takes_spacing else entry

    def _readings(self, entry: VolumeInfo) -> Iterator[Volume]:
        """The volume, if it can be read and is the project's."""
        with suppress(InputError):
            if _checksum(volume := entry.load()) == self.checksum:
                yield volume

    def _fault(self, grid: Grid, path: Path | None) -> Match:
        """Only a place that is known to have held the image can be said to hold another now."""
        if path is None:
            return Match(None, "Its image is not beside it, and this computer has not seen it.")
        try:
            entries = list(map(self._spaced, self._listed(path)))
            alike = [each for each in entries if same_geometry(each.grid, grid)]
            volume = (alike or entries)[0].load()
        except InputError as error:
            return Match(None, f"Its image cannot be opened. {error.problem}")
        change = "its voxels differ" if alike else "its size, spacing or position differs"
        return Match(volume, f"{path} is not the image that it was saved with: {change}.")


def same_geometry(own: Grid, grid: Grid) -> bool:
    is_there = np.allclose(own.affine, grid.affine, 1e-6, _SAME_PLACE * min(*grid.spacing, 1))
    return own.shape == grid.shape and (is_there or own.has_affine_alias(grid.affine))


def _checksum(volume: Volume) -> str:
    digest = hashlib.sha256()
    for pixels in volume.voxels:
        digest.update((pixels.astype("<f4") + np.float32(0)).data)  # The sum has no negative zero.
    return digest.hexdigest()


def _frame(series: DicomSeries | None) -> str | None:
    uid = series.tags.get("FrameOfReferenceUID") if series else None
    return hashlib.sha256(str(uid).encode()).hexdigest() if uid else None
