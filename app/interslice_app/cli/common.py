"""What the commands share."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from interslice.errors import OutputError
from interslice.io import MESH_ENDINGS, VOLUME_ENDINGS, check_target, is_same_file

DeviceOption = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="DEVICE",
        help="The OpenCL device: gpu, cpu, its number in 'interslice doctor', or part of its name.",
    ),
]
ImageArgument = Annotated[
    Path, typer.Argument(help="NIfTI, or DICOM as a folder, a zip or one file.")
]
OutputsOption = Annotated[
    list[Path],
    typer.Option(
        "-o",
        "--output",
        help="Labels as .nii or .nii.gz, or meshes as .stl, .ply or .obj. May be repeated.",
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]


def say(message: str) -> None:
    print(f"interslice: {message}", file=sys.stderr)


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def guard_output(path: Path, force: bool, inputs: Sequence[Path] = ()) -> None:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on some bad names)
        return
    if any(is_same_file(path, each) for each in inputs):
        raise OutputError(f"{path}: That is an input. Choose another name for the output.")
    if not force:
        raise OutputError(f"{path}: It exists already. Add --force to replace it.")


def check_outputs(outputs: Sequence[Path], force: bool, inputs: Sequence[Path]) -> None:
    for path in outputs:
        check_target(path, VOLUME_ENDINGS + MESH_ENDINGS)
        guard_output(path, force, inputs)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of done and total, which draws only on a terminal."""
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
