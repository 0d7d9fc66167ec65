"""The files that the window writes, and reading saved curves back."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from interslice.curve_file import from_json, to_json
from interslice.curves import Kind
from interslice.errors import OutputError, concerning
from interslice.grid import Grid
from interslice.io import MAX_JSON_BYTES, is_same_file, load_curves, path_for_label, save, save_text
from interslice.labels import merge
from interslice.mesh.choice import mesh_of
from interslice.solids import Solid, Solids
from interslice.structures import Document

Plan = Mapping[Path, Mapping[int, Solid]]


def keys_of(document: Document) -> dict[int, Solid]:
    if any(each.kind is not Kind.REGION for each in document.drawn):
        raise OutputError("A label volume cannot hold sheets or tracks as keys. Save the curves.")
    return {each.label: Solid(each.keys, {}) for each in document.drawn if each.keys}


def file_per_structure(path: Path, solids: Mapping[int, Solid]) -> Plan:
    return {path_for_label(path, label): {label: solid} for label, solid in solids.items()}


def write_labels(plan: Plan, grid: Grid, source: Path | None) -> None:
    _spare(source, plan)
    for path, solids in plan.items():
        save(merge(grid, solids), path)


def write_mesh(path: Path, document: Document, label: int, grid: Grid, source: Path | None) -> None:
    _spare(source, [path])
    save(mesh_of(document.structures[label], Solids(grid).of(document)[label].masks, grid), path)


def write_curves(path: Path, document: Document, grid: Grid, source: Path | None) -> None:
    _spare(source, [path])
    text = to_json(document, grid)
    if len(text.encode("utf-8", "replace")) > MAX_JSON_BYTES:
        raise OutputError(f"{path}: This is too much for a curve file. Export the mask instead.")
    save_text(text, path)


def read_curves(path: Path, grid: Grid) -> Document:
    content = load_curves(path)
    with concerning(path):
        return from_json(content, grid)


def _spare(source: Path | None, paths: Iterable[Path]) -> None:
    for path in paths:
        if source and is_same_file(path, source):
            raise OutputError(f"{path}: That is the open scan. Choose another name.")
