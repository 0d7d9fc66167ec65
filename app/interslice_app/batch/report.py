"""The summary of a run, as a table and as a page."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version

import jinja2

from interslice.io.csv_writer import csv_bytes
from interslice_app.batch.cases import SUMMARY, Case
from interslice_app.batch.messages import PREVIEW, Failure, Record, SummaryRow
from interslice_app.display.number_format import format_number
from interslice_resources import FOLDER

_COLUMNS = (
    *("case", "status", "label", "structure", "volume_ml", "doubt", "dice", "hd95_mm"),
    *("reference_label", "suggested_axis", "suggested_slice", "folder", "note"),
)
_NOT_RUN = "The run stopped before it. Run again to go on."

Ended = tuple[Case, Record | Failure | None]


def summary(cases: Sequence[Ended]) -> bytes:
    rows = []
    for case, outcome in cases:
        fields: dict[str, str | None] = {"case": case.name}
        if isinstance(outcome, Record):
            findings = outcome.findings
            fields |= {"folder": case.folder, "note": " ".join(outcome.notes) or None}
        else:
            findings = [SummaryRow("failed" if outcome else "not run")]
            fields["note"] = outcome.message if outcome else _NOT_RUN
        for each in findings:
            cells = asdict(each) | fields
            rows.append([cells.get(name) for name in _COLUMNS])
    return csv_bytes(_COLUMNS, rows)


def page(cases: Sequence[Ended]) -> bytes:
    pages = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["readable"] = format_number
    done = [(case, outcome) for case, outcome in cases if isinstance(outcome, Record)]
    text = pages.from_string((FOLDER / "cohort.html").read_text("utf-8")).render(
        done=sorted(done, key=lambda each: -_doubt(each[1])),
        failed=[(case, outcome) for case, outcome in cases if isinstance(outcome, Failure)],
        not_run=sum(outcome is None for _, outcome in cases),
        has_reference=any("reference" in case.inputs for case, _ in cases),
        preview=PREVIEW,
        summary=SUMMARY,
        version=version("interslice"),
    )
    return text.encode("utf-8", "replace")


def _doubt(record: Record) -> float:
    """That of its most doubtful structure. One that is empty most needs a look."""
    return max(math.inf if e.status == "empty" else e.doubt or 0 for e in record.findings)
