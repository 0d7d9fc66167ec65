"""Tables as CSV, in which a spreadsheet finds no formula."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from interslice.io.atomic import save_bytes

_FORMULA_STARTS = tuple("=+-@")
_DIGITS = 7
Cell = str | float | None


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """Text is always quoted, so that a spreadsheet set to semicolons does not split a name."""
    lines = [",".join(header), *(",".join(map(_field, row)) for row in rows)]
    return "\n".join(lines) + "\n"


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    return csv_text(header, rows).encode("utf-8-sig")  # Without the mark, Excel misreads accents.


def save_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]], path: Path) -> None:
    save_bytes(csv_bytes(header, rows), path)


def _field(cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else f"{cell:.{_DIGITS}g}" if cell % 1 else str(int(cell))
    text = "".join(letter if letter.isprintable() else " " for letter in cell)
    guarded = "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
    stream = io.StringIO()
    csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="").writerow([guarded])
    return stream.getvalue()
