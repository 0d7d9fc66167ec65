"""Turns the rows of a table into cases, each with its files, a name and a folder."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath

from interslice.io import names
from interslice_app.batch.case_table import Row
from interslice_app.batch.columns import NO_VALUE, path_in

SUMMARY, PAGE = "summary.csv", "index.html"
_LONGEST_FOLDER = 48  # Letters, of up to four bytes.


@dataclass(frozen=True)
class Case:
    """`inputs` are absolute paths, by column. A `fault` in its row keeps it from being run."""

    line: int
    name: str
    inputs: dict[str, Path]
    pick: int | None = None
    fault: str = ""

    @property
    def folder(self) -> str:
        """A name that is no plain file name on every system gets a stand-in, and a digest."""
        plain = re.sub(r"[^\w.+ -]", "_", self.name)[:_LONGEST_FOLDER].strip(". -")
        if PureWindowsPath(plain).is_reserved() or plain.casefold() in (SUMMARY, PAGE):
            plain = plain.replace(".", "_") + "_"
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:8]
        return plain if plain == self.name else f"{plain or 'case'}-{digest}"


def cases_of(rows: list[Row], table_folder: Path) -> list[Case]:
    cases, lines = [], dict[str, int]()
    for row, name in zip(rows, _names(rows), strict=True):
        given = {column: path_in(row.cells[column]) for column in ("image", "keys", "reference")}
        inputs = {column: table_folder.absolute() / path for column, path in given.items() if path}
        pick = re.fullmatch(r"([0-9]{1,9})([.,]0*)?", row.cells["pick"])
        fault = ""
        if not all(map(_can_name_a_file, [name, *map(str, inputs.values())])):
            fault, inputs = "The row has letters that this system cannot put in a file's name.", {}
        elif row.has_excess:
            fault = "The row has more cells than the header. Quote any that holds a separator."
        elif "image" not in inputs:
            fault = "The row names no image."
        elif not pick and row.cells["pick"].casefold() not in NO_VALUE:
            fault = f"pick must be a whole number, not {row.cells['pick']!r:.40}."
        elif lines.setdefault(_folded(name), row.line) != row.line:
            fault = f"Its name is taken by line {lines[_folded(name)]}. Give each case its own."
        cases.append(Case(row.line, name, inputs, int(pick[1]) if pick else None, fault))
    return cases


def _can_name_a_file(text: str) -> bool:
    with suppress(UnicodeEncodeError):
        return b"\0" not in os.fsencode(text)
    return False


def _folded(name: str) -> str:
    """Some file systems take names that are equal in this form for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _names(rows: list[Row]) -> Iterator[str]:
    """A row with no name takes as much of the end of its image's path as tells it apart."""
    taken = {_folded(row.cells["name"]) for row in rows}
    endings = {path: _endings(path) for row in rows if (path := path_in(row.cells["image"]))}
    uses = Counter(_folded(name) for each in endings.values() for name in each)
    for row in rows:
        name = row.cells["name"]
        if not name:
            own = endings.get(path_in(row.cells["image"])) or [f"line {row.line}"]
            stem = next((each for each in own if uses[_folded(each)] == 1), own[0])
            numbered = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
            name = next(each for each in numbered if _folded(each) not in taken)
            taken.add(_folded(name))
        yield name


def _endings(image: str) -> list[str]:
    ending = names.suffix_of(Path(image)) or ".zip" * image.lower().endswith(".zip")
    parts = [e for e in PurePosixPath(image[: len(image) - len(ending)]).parts if e.strip("/.")]
    return ["_".join(parts[-n:]) for n in range(1, len(parts) + 1)]
