"""interslice fill"""

from pathlib import Path
from typing import Annotated

import typer

import interslice
from interslice.grid import Axis
from interslice.io import check_target
from interslice_app.cli.common import DeviceOption, ForceOption, guard_output, progress_bar, say


def fill(
    image: Annotated[Path, typer.Argument(help="NIfTI, or DICOM as a folder, a zip or one file.")],
    keys: Annotated[Path, typer.Argument(help="A label volume drawn on some slices only.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The .nii or .nii.gz to write.")],
    axis: Annotated[
        Axis | None,
        typer.Option(
            help="IMAGE's axis that numbers the drawn slices. Found from KEYS by default."
        ),
    ] = None,
    device: DeviceOption = None,
    force: ForceOption = False,
) -> None:
    """Fill each label of KEYS between its own key slices."""
    check_target(output)
    guard_output(output, force, inputs=(image, keys))
    with progress_bar("Filling") as progress:
        volume, drawn = interslice.load(image), interslice.load(keys)
        try:
            labels = interslice.fill(volume, drawn, axis, device=device, progress=progress)
        except interslice.InputError as error:
            raise interslice.InputError(f"{keys}: {error}") from error
        interslice.save(labels, output)
    for path, notes in (image, volume.notes), (keys, drawn.notes + labels.notes):
        for note in notes:
            say(f"{path}: {note}")
