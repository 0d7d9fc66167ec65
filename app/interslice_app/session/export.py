"""What an export writes."""

from pathlib import Path

from interslice.errors import OutputError
from interslice.grid import Grid
from interslice.io import ending_of, is_same_file, save
from interslice.labels import merge
from interslice.structures import Structure

Plan = dict[Path, list[Structure]]


def file_per_structure(path: Path, structures: list[Structure]) -> Plan:
    """Files are named by label number, so that a structure's name never steers a path."""
    split = len(path.name) - len(ending_of(path))
    stem, ending = path.name[:split], path.name[split:]
    return {path.with_name(f"{stem}_label{each.label}{ending}"): [each] for each in structures}


def write(plan: Plan, grid: Grid, source: Path | None, keys_only: bool) -> None:
    for path in plan:
        if source and is_same_file(path, source):
            raise OutputError(f"{path}: That is the open scan. Choose another name.")
    for path, structures in plan.items():
        keys = {each.label: each.keys for each in structures}
        fills = {} if keys_only else {each.label: each.fills for each in structures}
        save(merge(grid, keys, fills), path)
