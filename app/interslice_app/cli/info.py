"""interslice info"""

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
    found = list(enumerate(interslice.info(path), 1))
    if as_json:
        print(json.dumps([_fields(n, each) for n, each in found], indent=1))
        return
    for number, each in found:
        origin = ", ".join(f"{value + 0:.6g}" for value in each.affine[:3, 3])
        placement = f"axes toward {each.orientation}, first voxel at RAS ({origin}) mm"
        lines = each.geometry, placement if each.orientation else "no orientation", *each.notes
        print(f"{number}  {each.title}", *lines, sep="\n   ")


def _fields(number: int, entry: interslice.VolumeInfo) -> dict[str, Any]:
    return {
        "pick": number,
        "title": entry.title,
        "size": entry.shape[::-1],
        "spacing": entry.spacing,
        "orientation": entry.orientation,
        "affine": entry.affine.tolist(),
        "notes": entry.notes,
    }
