"""interslice batch"""

import signal
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from interslice.errors import InputError
from interslice.vessels.options import DEFAULT_SENSITIVITY, Preset
from interslice_app.batch.case_table import read_sheet
from interslice_app.batch.cases import PAGE, SUMMARY, Case, cases_of
from interslice_app.batch.local import run_locally
from interslice_app.batch.messages import BatchConfig, Interrupted, Outcomes, Record
from interslice_app.batch.run import Run
from interslice_app.cli import options
from interslice_app.cli.common import DeviceOption, SpacingOption, progress_bar, say

_SOME_FAILED, _CTRL_C = 1, 130


def batch(
    cases: Annotated[
        Path,
        typer.Argument(
            help="A .csv table with the column image and, optionally, keys, reference, name and "
            "pick. Its paths are relative to it."
        ),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for the results.")
    ],
    meshes: Annotated[bool, typer.Option("--meshes", help="An STL for each structure.")] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Cases at once. By default one a core, up to 4.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds to wait while the cluster has no worker.")
    ] = 60,
    axis: options.AxisOption = None,
    method: options.MethodOption = None,
    k_d: options.StrayOption = None,
    k_g: options.ChangeOption = None,
    search_width: options.SearchWidthOption = None,
    intensity_range: options.RangeOption = None,
    sensitivity: options.SensitivityOption = DEFAULT_SENSITIVITY,
    dark: options.DarkOption = False,
    preset: options.PresetOption = Preset.DEFAULT,
    spacing: SpacingOption = None,
    device: DeviceOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Do every case again, and replace files that exist.")
    ] = False,
) -> None:
    """Fill each row of CASES that has keys, and segment the vessels of the others.

    Run again, it does only what is missing or has changed.
    """
    fill = {"axis": axis, "method": method, "k_d": k_d, "k_g": k_g, "search_width": search_width}
    vessels = {"intensity_range": intensity_range, "sensitivity": sensitivity, "dark": dark}
    recipe = BatchConfig(fill, vessels | {"preset": preset}, spacing, meshes, device)
    recipe.check()
    segment = _way_to_run(jobs, scheduler, wait)
    sheet = read_sheet(cases)
    if sheet.ignored_columns:
        say(f"{cases}: These columns are not used: {', '.join(sheet.ignored_columns)}.")
    listed = cases_of(sheet.rows, cases.parent)
    run, status = Run(cases, listed, output, recipe, force, _say_failure), 0
    with run.locked():
        with progress_bar("Checking", counts=True) as progress:
            outdated = run.outdated(progress)
        current = _records(run)
        # A queue's time limit then ends it as Ctrl+C does, with a summary.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with progress_bar("Segmenting", counts=True) as progress:
                if outdated:
                    run.take_in(segment(outdated, recipe), len(outdated), progress)
        except (Interrupted, KeyboardInterrupt) as stop:
            status = _SOME_FAILED if isinstance(stop, Interrupted) else _CTRL_C
            say(f"{str(stop) or 'Stopped.'} Run again to go on.")
        finally:
            signal.signal(signal.SIGTERM, usual)
        run.sum_up()
    failed, left = len(run.ended) - _records(run), len(listed) - len(run.ended)
    counts = f"{_records(run) - current} segmented, {current} up to date, {failed} failed"
    print(f"{counts}{f', {left} not run' * bool(left)}. See {output / PAGE} and {output / SUMMARY}")
    raise typer.Exit(status or _SOME_FAILED * bool(failed))


def _way_to_run(
    jobs: int | None, scheduler: str | None, wait: float
) -> Callable[[Sequence[Case], BatchConfig], Outcomes]:
    if scheduler is None:
        return partial(run_locally, jobs=jobs)
    if jobs or not scheduler.strip():
        raise InputError("--scheduler takes an address, and no --jobs: Dask's threads set those.")
    try:
        from interslice_app.batch.cluster import run_on_cluster
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask, which comes with the extra [cluster] and is in no bundle. "
            "In Interslice's source folder, run: pip install '.[cluster]'"
        ) from error
    return partial(run_on_cluster, address=scheduler, patience=wait, say=say)


def _records(run: Run) -> int:
    return sum(isinstance(each, Record) for each in run.ended.values())


def _say_failure(case: Case, message: str) -> None:
    say(f"Line {case.line} ({''.join(filter(str.isprintable, case.name)):.80}) failed. {message}")
