"""Where a project's image may be, though the project names no folder or file of it."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from interslice.errors import InputError, OutputError
from interslice.io import load, names
from interslice.io.atomic import save_text
from interslice.io.container import Member
from interslice.io.info import VolumeInfo

Route = list[int]
"""The way from a project's folder to its image: `UP`, or one byte of a digest of each name.

That is enough to choose among a folder's entries, and far too little to give away a name or an ID.
"""
UP = -1
_MOST_REMEMBERED, _MOST_ON_ROUTE = 8, 200
_MOST_NEARBY_FILES, _DEEPEST = 20_000, 3
_WHOLE_VOLUMES = *names.NIFTI, *names.NRRD, *names.METAIMAGE, *names.TIFF, ".zip"


def real_path(path: Path) -> Path:
    """A link to a file keeps its own name, beside which its other slices lie."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def route_to(path: Path, folder: Path) -> Route | None:
    """`folder` has no links in it. There is no route to another drive."""
    if (real := real_path(path)).anchor != folder.anchor:
        return None
    return [UP if e == ".." else _digest(e) for e in Path(os.path.relpath(real, folder)).parts]


def along(route: Route, folder: Path) -> list[Path]:
    """All that the route can mean."""
    places = [folder]
    for step in route:
        if step == UP:
            places = [each.parent for each in places]
        else:
            entries = (entry for each in places for entry in _entries(each))
            places = [each for each in entries if _digest(each.name) == step][:_MOST_ON_ROUTE]
    return places


def remembered(key: str) -> list[Path]:
    """Where this user's projects have had that image, the latest first."""
    with suppress(OSError, ValueError, TypeError):
        return list(map(Path, json.loads(_record(key).read_bytes())))
    return []


def remember(key: str, path: Path) -> None:
    earlier, real = remembered(key), real_path(path)
    if earlier[:1] != [real]:
        paths = list(map(str, dict.fromkeys([real, *earlier])))[:_MOST_REMEMBERED]
        with suppress(OSError, OutputError):  # The project is safe without it.
            _record(key).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            save_text(json.dumps(paths), _record(key))


def volumes_near(folder: Path) -> Iterator[VolumeInfo]:
    """Those in a folder and then in its subfolders, as far as a short wait allows."""
    level, budget = [folder], _MOST_NEARBY_FILES
    for _ in range(_DEEPEST + 1):
        below: list[Path] = []
        for parent in level:
            entries = [each for each in _entries(parent) if not each.name.startswith(".")]
            if (budget := budget - len(entries)) < 0:
                return
            below += filter(os.path.isdir, entries)
            files = list(filter(os.path.isfile, entries))
            for each in files:
                with suppress(InputError):
                    yield from load.info(each) if _is_whole(each, files) else ()
            with suppress(InputError, OSError):
                yield from load.find_volumes(parent, list(map(Member.of, files)))
        level = below


def _is_whole(file: Path, beside: list[Path]) -> bool:
    """Whether to try it as a volume. Each of a great many TIFFs is a slice, and would list all."""
    if names.suffix_of(file) in names.TIFF and len(beside) > _MOST_ON_ROUTE // 10:
        return False
    return file.name.lower().endswith(_WHOLE_VOLUMES)


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _digest(name: str) -> int:
    return hashlib.sha256(unicodedata.normalize("NFC", name).encode("utf-8", "replace")).digest()[0]


def _record(key: str) -> Path:
    name = hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:32]
    return platformdirs.user_state_path("interslice") / "images" / f"{name}.json"
