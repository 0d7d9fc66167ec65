"""What the commands share. It loads nothing slow, since opening the window waits for it."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from interslice.errors import OutputError
from interslice.io.names import check_is_no_input
from interslice.progress import ProgressCallback

DeviceOption = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="DEVICE",
        help="The OpenCL device: gpu, cpu, its number in 'interslice doctor', or part of its name.",
    ),
]
IMAGE_HELP = (
    "DICOM as a folder, a zip or one file; NIfTI, NRRD, MetaImage, TIFF or numbered slices."
)
ImageArgument = Annotated[Path, typer.Argument(help=IMAGE_HELP)]
LabelsArgument = Annotated[
    Path, typer.Argument(help="A label volume, a .seg.nrrd, an RTSTRUCT, a DICOM SEG or a project.")
]
PickOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="Which of several volumes, as 'interslice info' numbers them."),
]
SpacingOption = Annotated[
    tuple[float, float, float] | None,
    typer.Option(metavar="I J K", help="Millimetres per voxel, for files that do not give them."),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]


def say(message: str) -> None:
    print(f"interslice: {message}", file=sys.stderr)


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def say_notes(path: Path, notes: Sequence[str]) -> None:
    for note in notes:
        say(f"{path}: {note}")


def guard_output(path: Path, force: bool, inputs: Sequence[Path] = ()) -> None:
    check_is_no_input(path, inputs)
    if not force and os.path.exists(path):  # noqa: PTH110 (Path.exists raises on some bad names)
        raise OutputError(f"{path}: It exists already. Add --force to replace it.")


@contextmanager
def progress_bar(title: str, counts: bool = False) -> Iterator[ProgressCallback]:
    """Yields a function of done and total, which draws only on a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        *[MofNCompleteColumn()] * counts,
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
