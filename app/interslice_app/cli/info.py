"""The command `interslice info`, which lists the volumes in a file or a folder."""

import json
from typing import Annotated, Any

import typer

import interslice
from interslice_app.cli.common import ImageArgument


def info(
    path: ImageArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list for scripts.")] = False,
) -> None:
    """List the volumes in PATH, with their geometry. The numbers are for --pick."""
    volumes = list(enumerate(interslice.info(path), 1))
    if as_json:
        print(json.dumps([_to_json(number, volume) for number, volume in volumes], indent=1))
        return
    for number, volume in volumes:
        # Adding 0 turns -0.0 into 0.0.
        origin = ", ".join(f"{value + 0:.6g}" for value in volume.affine[:3, 3])
        placement = f"axes toward {volume.orientation}, first voxel at RAS ({origin}) mm"
        lines = (
            volume.geometry,
            placement if volume.orientation else "no orientation",
            *volume.notes,
        )
        print(f"{number}  {volume.title}", *lines, sep="\n   ")


def _to_json(number: int, volume: interslice.VolumeInfo) -> dict[str, Any]:
    return {
        "pick": number,
        "title": volume.title,
        "size": volume.shape[::-1],
        "spacing": volume.spacing,
        "orientation": volume.orientation,
        "affine": volume.affine.tolist(),
        "notes": volume.notes,
    }
