"""interslice export"""

from pathlib import Path
from typing import Annotated

import typer

from interslice.errors import InputError
from interslice.exporting import SMALLEST, Choices, plan_export
from interslice.io.meshes import Space
from interslice_app.cli.common import (
    ForceOption,
    LabelsArgument,
    PickOption,
    SpacingOption,
    guard_output,
    say,
)
from interslice_app.cli.outputs import FormatOption, remarks_on


def export(
    labels: LabelsArgument,
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            help=".nii, .nii.gz, .nrrd, .seg.nrrd, .tif, .stl, .ply, .obj, .vtp or .dcm.",
        ),
    ],
    image: Annotated[
        Path | None, typer.Option(help="The scan to place it on. RTSTRUCT and --format need one.")
    ] = None,
    dicom_format: FormatOption = None,
    pick: PickOption = None,
    spacing: SpacingOption = None,
    split: Annotated[bool, typer.Option("--split", help="A file for each structure.")] = False,
    order: Annotated[
        str | None,
        typer.Option(help="Which structure keeps a shared voxel: smallest, or labels such as 3,1."),
    ] = None,
    space: Annotated[
        Space, typer.Option(case_sensitive=False, help="The coordinates of meshes.")
    ] = Space.LPS,
    decimate: Annotated[
        float, typer.Option(help="The share of a mesh's triangles to remove, up to 0.99.")
    ] = 0,
    force: ForceOption = False,
) -> None:
    """Write LABELS in another format, or as meshes."""
    choices = Choices(dicom_format, split, _parsed(order), space, decimate)
    planned = plan_export(labels, output, choices, image, pick, spacing)
    for path in planned.files:
        guard_output(path, force, planned.inputs)
    planned.write()
    for path in planned.files:
        print(f"{path}: {planned.meshes[path].report}" if path in planned.meshes else path)
    for note in remarks_on(planned):
        say(note)


def _parsed(order: str | None) -> str | list[int] | None:
    try:
        return order if order in (None, SMALLEST) else [int(e) for e in str(order).split(",")]
    except ValueError as error:
        raise InputError("--order takes smallest, or labels such as 3,1.") from error
