"""interslice stats"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from interslice.io import names
from interslice.io.csv_writer import csv_text, save_csv
from interslice.measure.statistics import measure
from interslice_app.cli.common import (
    ForceOption,
    LabelsArgument,
    PickOption,
    SpacingOption,
    guard_output,
    say,
)
from interslice_app.display.number_format import format_number
from interslice_app.display.statistics_table import StatisticsTable


def stats(
    labels: LabelsArgument,
    image: Annotated[
        Path | None, typer.Option(help="The scan, for the mean and spread of its values.")
    ] = None,
    reference: Annotated[
        Path | None, typer.Option(help="Labels to compare with, by Dice and Hausdorff distance.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Write the table to this .csv file.")
    ] = None,
    pick: PickOption = None,
    spacing: SpacingOption = None,
    force: ForceOption = False,
) -> None:
    """Measure each structure of LABELS. Prints a table, or CSV into a pipe."""
    if output:
        names.check_target(output, names.CSV)
        guard_output(output, force)
    measured = measure(labels, image, reference, pick, spacing)
    has_values = image is not None or any(row.mean is not None for row in measured.rows)
    table = StatisticsTable(measured.rows, has_values, reference is not None)
    if output:
        guard_output(output, force, [file for each in measured.sources for file in each.files])
        save_csv(list(table.columns), table.rows, output)
    elif sys.stdout.isatty():
        _show(table)
    else:
        print(csv_text(list(table.columns), table.rows), end="")
    for note in dict.fromkeys(measured.notes):
        say(note)


def _show(table: StatisticsTable) -> None:
    shown = rich_table.Table(box=None)
    for n, title in enumerate(table.columns.values()):
        shown.add_column(title, justify="right" if n else "left")
    for row in table.rows:
        shown.add_row(
            *(Text("".join(filter(str.isprintable, format_number(each)))) for each in row)
        )
    # On a narrow terminal a line had better wrap than a number lose its digits.
    Console(width=10_000).print(shown)
