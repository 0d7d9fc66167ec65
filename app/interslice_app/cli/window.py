"""interslice [IMAGE]"""

import os
from pathlib import Path
from typing import Annotated

import typer

from interslice.errors import InputError, IntersliceError
from interslice_app.cli.common import DeviceOption, has_display


def open_window(
    image: Annotated[
        Path | None, typer.Argument(help="NIfTI, or DICOM as a folder, a zip or one file.")
    ] = None,
    device: DeviceOption = None,
) -> None:
    """Open the window. This is the default command."""
    if image and not os.path.exists(image):  # noqa: PTH110 (Path.exists raises on some bad names)
        raise InputError(f"{image}: No such file, folder or command. See 'interslice --help'.")
    show_window(device, image)


def show_window(device: str | None, image: Path | None = None, sample: bool = False) -> None:
    if not has_display():
        raise IntersliceError("There is no display for the window. 'fill' and 'auto' need none.")
    try:
        from interslice_app.widgets.application import run
    except ImportError as error:
        raise IntersliceError(
            f"The window cannot start ({error}). Run 'interslice doctor' to see what to install."
        ) from error
    raise typer.Exit(run(device, image, sample))
