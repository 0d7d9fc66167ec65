"""What the cells of a table mean as paths, and whether a column of another name holds keys."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from interslice.errors import InputError
from interslice.io import load, names
from interslice.io.curve_file import load_curves
from interslice.io.read_labels import as_segmentation, is_project, reader_of_structures

NO_VALUE = {"", "na", "n/a", "nan", "null", "none", "-"}  # As R, pandas and people write it.
_LIKE_KEYS = re.compile(
    "mas[kq]|label|seg|annot|contour|kontur|curve|outline|struct|scribble|draw|sparse|seed|"
    r"manual|delineat|truth|(?<![a-z])(roi|voi|rtss|rs|gt)s?(?![a-z])"
)


def path_in(cell: str) -> str:
    """Windows separates with backslashes, and quotes the paths that it copies."""
    return "" if cell.casefold() in NO_VALUE else cell.strip('"').replace("\\", "/")


def may_be_keys(title: str, cells: Iterable[str], folder: Path) -> bool:
    """Whether it lists files under a title for drawings, or its first file holds some."""
    paths = [folder / each for each in map(path_in, cells) if each]
    there = next(filter(os.path.exists, paths), None)
    if _LIKE_KEYS.search(title.casefold()):
        return there is not None or any(map(names.suffix_of, paths))
    return there is not None and bool(names.suffix_of(there)) and _holds_drawings(there)


def _holds_drawings(path: Path) -> bool:
    with suppress(InputError):
        if names.suffix_of(path) in names.JSON:
            return "structures" in load_curves(path)
        if is_project(path) or reader_of_structures(path):
            return True
        return bool(as_segmentation(load.load(path), None).structures)
    return False
