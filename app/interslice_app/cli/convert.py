"""The command `interslice convert`, which writes a scan in another format."""

from pathlib import Path
from typing import Annotated

import typer

import interslice
from interslice.io.registry import Ability
from interslice_app.cli.common import (
    ForceOption,
    ImageArgument,
    PickOption,
    SpacingOption,
    check_can_write,
    describe_suffixes,
    print_notes,
)


def convert(
    image: ImageArgument,
    output: Annotated[
        Path, typer.Option("-o", "--output", help=describe_suffixes(Ability.WRITE_VOLUME))
    ],
    pick: PickOption = None,
    spacing: SpacingOption = None,
    force: ForceOption = False,
) -> None:
    """Write IMAGE as one volume, with its geometry and without the patient's identity."""
    check_can_write(output, force, [image])
    print_notes(image, interslice.convert(image, output, pick=pick, spacing=spacing).notes)
