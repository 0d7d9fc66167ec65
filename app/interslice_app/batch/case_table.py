"""Reads the rows of a table of cases, as a spreadsheet saves it."""

import csv
import difflib
import io
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from interslice.errors import InputError
from interslice.io.guards import read_errors, read_up_to
from interslice_app.batch.columns import may_be_keys

COLUMNS = "image", "keys", "reference", "name", "pick"
MAX_TABLE_BYTES, MAX_CASES = 32 * 2**20, 100_000
_DELIMITERS = ",;\t|"
_HEADER_LINES = 100
_MISSPELT = 0.8


class Row(NamedTuple):
    """`cells` has every known column. `has_excess` means cells beyond the header's last."""

    line: int
    cells: dict[str, str]
    has_excess: bool


class Sheet(NamedTuple):
    rows: list[Row]
    ignored_columns: list[str]


def read_sheet(path: Path) -> Sheet:
    with read_errors(path):
        lines = _lines(path)
        start, delimiter = _find_header(lines)
        (_, header), *body = _records(lines, start, delimiter)
        titles = [each.casefold() for each in header]
        _check_titles(titles)
        rows = []
        for line, cells in body:
            given, has_excess = dict(zip(titles, cells, strict=False)), any(cells[len(titles) :])
            known = {name: given.get(name, "") for name in COLUMNS}
            if cells != header and any(known[name] for name in COLUMNS if name != "pick"):
                rows.append(Row(line, known, has_excess))
        if "keys" not in titles:
            columns = zip_longest(*(cells for _, cells in body if cells != header), fillvalue="")
            for title, column in zip(header, columns, strict=False):
                if title.casefold() not in COLUMNS and may_be_keys(title, column, path.parent):
                    raise InputError(_ask_for("keys", title))
        if not 0 < len(rows) <= MAX_CASES:
            raise InputError(f"It must list from 1 to {MAX_CASES:,} cases, not {len(rows):,}.")
    return Sheet(rows, [each for each in header if each and each.casefold() not in COLUMNS])


def _lines(path: Path) -> list[str]:
    content = read_up_to(path, MAX_TABLE_BYTES, "a table")
    try:
        return io.StringIO(content.decode("utf-8-sig"), newline=None).readlines()
    except UnicodeDecodeError as error:
        raise InputError('It is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _find_header(lines: list[str]) -> tuple[int, str]:
    """The line and the delimiter that give the most known columns."""

    def merit(place: tuple[int, str]) -> tuple[int, int, int]:
        start, delimiter = place
        line = lines[start][: csv.field_size_limit()]
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        titles = {each.strip().casefold() for each in cells}
        known = len(titles.intersection(COLUMNS)) * ("image" in titles)
        # With one column the header shows no delimiter, so take one that splits no path.
        splits = sum(delimiter in each for each in lines) if known and len(cells) == 1 else 0
        return known, -start, -splits

    places = [(n, each) for n, _ in enumerate(islice(lines, _HEADER_LINES)) for each in _DELIMITERS]
    best = max(places, key=merit, default=None)
    if best is None or not merit(best)[0]:
        raise InputError(
            "It has no header with a column named image. The columns are image and, optionally, "
            f"{', '.join(COLUMNS[1:])}."
        )
    return best


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Strict, since a quotation mark that is left open would swallow the cases after it."""
    trimmed = (each.rstrip(" \n") + "\n" for each in lines[start:])
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [each.strip() for each in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} has a stray quotation mark, or is too long.") from error


def _check_titles(titles: list[str]) -> None:
    """A misspelt column of keys would have every case searched for vessels instead."""
    others = [each for each in titles if each not in COLUMNS]
    for name in COLUMNS:
        if titles.count(name) > 1:
            raise InputError(f"It has more than one column named {name}.")
        alike = difflib.get_close_matches(name, others, 1, _MISSPELT)
        alike += [each for each in others if name == "keys" and each.startswith("key")]
        if alike and name not in titles:
            raise InputError(_ask_for(name, alike[0]))


def _ask_for(name: str, title: str) -> str:
    return (
        f"It has a column {title!r:.40} and none named {name}. "
        f"Rename it, or add an empty column named {name}."
    )
