"""Writes tables as CSV, so that a spreadsheet takes no cell for a formula."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from interslice.io.atomic import save_bytes

_FORMULA_STARTS = tuple("=+-@")
_DIGITS = 7
Cell = str | float | None


def format_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """Format a table as CSV.

    Text is always quoted, so that a spreadsheet set to semicolons does not split a name.
    """
    lines = [",".join(header), *(",".join(map(_format_cell, row)) for row in rows)]
    return "\n".join(lines) + "\n"


def encode_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """Encode a table as CSV in UTF-8, with the byte order mark that Excel needs for accents."""
    return format_csv(header, rows).encode("utf-8-sig")


def save_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]], path: Path) -> None:
    save_bytes(encode_csv(header, rows), path)


def _format_cell(cell: Cell) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return f"{cell:.{_DIGITS}g}" if cell % 1 else str(int(cell))
    text = "".join(letter if letter.isprintable() else " " for letter in cell)
    guarded = "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
    stream = io.StringIO()
    csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="").writerow([guarded])
    return stream.getvalue()
