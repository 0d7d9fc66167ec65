"""The files that the window writes."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from interslice.curves.spline import Kind
from interslice.errors import InputError, OutputError
from interslice.image.volume import Volume
from interslice.io.atomic import save_bytes
from interslice.io.csv_writer import save_csv
from interslice.io.curve_file import MAX_JSON_BYTES
from interslice.io.export import Choices, Export, plan
from interslice.io.names import MESHES
from interslice.masks.morphology import largest_island
from interslice.masks.stack import Solid
from interslice.measure.statistics import statistics_of
from interslice.model.curve_json import from_json, to_json
from interslice.model.derived import solids_of
from interslice.model.document import Document
from interslice.segmentation import segments_of
from interslice_app.display.statistics_table import Table


@dataclass(frozen=True)
class Request:
    """What the export dialog asks for. `endings` are those that its format may have."""

    endings: tuple[str, ...]
    labels: frozenset[int]
    choices: Choices
    keys_only: bool = False
    largest_only: bool = False

    @property
    def is_mesh(self) -> bool:
        return self.endings[0] in MESHES


def plan_for(request: Request, path: Path, document: Document, scan: Volume) -> Export:
    solids = (
        _keys(document, request.labels) if request.keys_only else solids_of(document, scan.grid)
    )
    if request.largest_only:
        chosen = (label for label in request.labels if label in solids)
        solids = {label: Solid(largest_island(solids[label].masks), {}) for label in chosen}
    segments = [
        each
        for each in segments_of(document, solids, scan.grid)
        if each.label in request.labels and (each.structure.keys or not request.keys_only)
    ]
    if not segments:
        raise OutputError("Nothing was exported, because the chosen structures are empty.")
    planned = plan(segments, scan.grid, path, request.choices, scan.series)
    planned.inputs = scan.files
    return planned


def _keys(document: Document, labels: Collection[int]) -> dict[int, Solid]:
    chosen = [each for each in document.drawn if each.label in labels]
    if any(each.kind is not Kind.REGION for each in chosen):
        raise OutputError("A label volume cannot hold sheets or tracks as keys. Export the curves.")
    return {each.label: Solid(each.keys, {}) for each in chosen}


def write_curves(path: Path, document: Document, scan: Volume) -> None:
    content = to_json(document, scan.grid).encode("utf-8", "replace")
    if len(content) > MAX_JSON_BYTES:
        raise OutputError(f"{path}: This is too much for a curve file. Export the mask instead.")
    try:
        from_json(json.loads(content), scan.grid)
    except InputError as error:
        raise OutputError(
            f"{path}: A curve file cannot hold this. {error} Save a project instead."
        ) from error
    save_bytes(content, path)


def write_table(path: Path, document: Document, scan: Volume) -> None:
    segments = segments_of(document, solids_of(document, scan.grid), scan.grid)
    table = Table([statistics_of(e.name, e.label, e.slices, scan.grid, scan) for e in segments])
    save_csv(list(table.columns), table.rows, path)
