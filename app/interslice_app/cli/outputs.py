"""The files that `fill`, `auto` and `export` write."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from interslice.errors import InputError, OutputError
from interslice.image.volume import Volume
from interslice.io import names
from interslice.io.export import DicomFormat, Export, ExportOptions, plan_files
from interslice.masks.labelmap import SMALLEST
from interslice.segmentation import Segment, Segmentation
from interslice_app.cli.common import guard_output

OutputsOption = Annotated[
    list[Path],
    typer.Option(
        "-o", "--output", help="Labels or meshes, in any format of 'export'. May be repeated."
    ),
]
FormatOption = Annotated[
    DicomFormat | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="Write DICOM that refers to the image's series, and carries the patient's identity.",
    ),
]
SplitOption = Annotated[bool, typer.Option("--split", help="A file for each structure.")]
OrderOption = Annotated[
    str | None,
    typer.Option(help="Which structure keeps a shared voxel: smallest, or labels such as 3,1."),
]


def parsed_order(order: str | None) -> str | list[int] | None:
    try:
        return order if order in (None, SMALLEST) else [int(e) for e in str(order).split(",")]
    except ValueError as error:
        raise InputError("--order takes smallest, or labels such as 3,1.") from error


class Outputs:
    """Names are checked at once, and every file again before the first is written."""

    def __init__(
        self, paths: list[Path], choices: ExportOptions, force: bool, inputs: Sequence[Path]
    ) -> None:
        self._force, self._choices = force, {}
        for path in paths:
            is_dicom = names.suffix_of(path) in ("", ".dcm")
            self._choices[path] = choices if is_dicom else replace(choices, format=None)
            self._choices[path].check(path)
            guard_output(path, force, inputs)
        if choices.format and not any(each.format for each in self._choices.values()):
            raise OutputError("--format is for an output that ends in .dcm.")

    def check_image(self, image: Volume) -> None:
        for choices in self._choices.values():
            choices.check_series(image.series)

    def settle_by(self, labels: Segmentation) -> None:
        self._choices = {path: each.settled_by(labels) for path, each in self._choices.items()}

    def write(self, segments: list[Segment], image: Volume, inputs: Sequence[Path]) -> list[str]:
        """Returns notes."""
        plans: list[Export] = [
            plan_files(segments, image.grid, path, choices, image.series)
            for path, choices in self._choices.items()
        ]
        for path in (path for each in plans for path in each.files):
            guard_output(path, self._force, (*inputs, *image.files))
        for each in plans:
            each.write()
        return list(dict.fromkeys(note for each in plans for note in each.notes))
