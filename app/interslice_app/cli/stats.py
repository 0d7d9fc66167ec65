"""The command `interslice stats`, which measures structures."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from interslice.io import names
from interslice.io.csv_writer import format_csv, save_csv
from interslice.measure.statistics import measure_segmentation
from interslice_app.cli.common import (
    ForceOption,
    LabelsArgument,
    PickOption,
    SpacingOption,
    check_can_write,
    print_message,
)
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
        check_can_write(output, force)
    measured = measure_segmentation(labels, image, reference, pick, spacing)
    has_values = image is not None or any(row.mean is not None for row in measured.rows)
    table = StatisticsTable(measured.rows, has_values, reference is not None)
    if output:
        check_can_write(
            output, force, [file for source in measured.sources for file in source.files]
        )
        save_csv(list(table.columns), table.rows, output)
    elif sys.stdout.isatty():
        _print_table(table)
    else:
        print(format_csv(list(table.columns), table.rows), end="")
    for note in dict.fromkeys(measured.notes):
        print_message(note)


def _print_table(table: StatisticsTable) -> None:
    layout = rich_table.Table(box=None)
    for n, title in enumerate(table.columns.values()):
        layout.add_column(title, justify="right" if n else "left")
    for row in table.texts:
        cells = ("".join(filter(str.isprintable, cell)) for cell in row)
        layout.add_row(*map(Text, cells))
    # On a narrow terminal, it is better that a line wraps than that a number loses digits.
    Console(width=10_000).print(layout)
