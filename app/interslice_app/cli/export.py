"""interslice export"""

from pathlib import Path
from typing import Annotated

import typer

from interslice.io.export import ExportOptions, plan_export
from interslice.io.formats.meshes import Space
from interslice_app.cli.common import (
    ForceOption,
    LabelsArgument,
    PickOption,
    SpacingOption,
    guard_output,
    say,
)
from interslice_app.cli.outputs import FormatOption, OrderOption, SplitOption, parsed_order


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
    split: SplitOption = False,
    order: OrderOption = None,
    space: Annotated[
        Space, typer.Option(case_sensitive=False, help="The coordinates of meshes.")
    ] = Space.LPS,
    decimate: Annotated[
        float, typer.Option(help="The share of a mesh's triangles to remove, up to 0.99.")
    ] = 0,
    force: ForceOption = False,
) -> None:
    """Write LABELS in another format, or as meshes."""
    choices = ExportOptions(dicom_format, split, parsed_order(order), space, decimate)
    planned = plan_export(labels, output, choices, image, pick, spacing)
    for path in planned.files:
        guard_output(path, force, planned.inputs)
    planned.write()
    for path in planned.files:
        print(f"{path}: {planned.meshes[path].report}" if path in planned.meshes else path)
    for note in planned.notes:
        say(note)
    if planned.merged:
        say(f"{planned.merged:,} voxels belong to more than one structure, and keep one label.")
