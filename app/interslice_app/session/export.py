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
from interslice.io.export import Export, ExportOptions, plan_files
from interslice.io.names import MESHES
from interslice.masks.morphology import keep_largest_island
from interslice.masks.stack import StructureMask
from interslice.measure.statistics import measure_structure
from interslice.model.curve_json import from_json, to_json
from interslice.model.derived import derive_masks
from interslice.model.document import Document
from interslice.segmentation import make_segments
from interslice_app.display.statistics_table import StatisticsTable


@dataclass(frozen=True)
class ExportRequest:
    """What the export dialog asks for. `suffixes` are those that its format may have."""

    suffixes: tuple[str, ...]
    labels: frozenset[int]
    choices: ExportOptions
    keys_only: bool = False
    largest_only: bool = False

    @property
    def is_mesh(self) -> bool:
        return self.suffixes[0] in MESHES


def plan_export(request: ExportRequest, path: Path, document: Document, scan: Volume) -> Export:
    structure_masks = (
        _collect_keys(document, request.labels)
        if request.keys_only
        else derive_masks(document, scan.grid)
    )
    if request.largest_only:
        chosen = (label for label in request.labels if label in structure_masks)
        structure_masks = {
            label: StructureMask(keep_largest_island(structure_masks[label].masks), {})
            for label in chosen
        }
    segments = [
        each
        for each in make_segments(document, structure_masks, scan.grid)
        if each.label in request.labels and (each.structure.keys or not request.keys_only)
    ]
    if not segments:
        raise OutputError("Nothing was exported, because the chosen structures are empty.")
    planned = plan_files(segments, scan.grid, path, request.choices, scan.series)
    planned.inputs = scan.files
    return planned


def _collect_keys(document: Document, labels: Collection[int]) -> dict[int, StructureMask]:
    chosen = [each for each in document.drawn if each.label in labels]
    if any(each.kind is not Kind.REGION for each in chosen):
        raise OutputError("A label volume cannot hold sheets or tracks as keys. Export the curves.")
    return {each.label: StructureMask(each.keys, {}) for each in chosen}


def write_curves(path: Path, document: Document, scan: Volume) -> None:
    content = to_json(document, scan.grid).encode("utf-8", "replace")
    if len(content) > MAX_JSON_BYTES:
        raise OutputError(f"{path}: This is too much for a curve file. Export the mask instead.")
    try:
        from_json(json.loads(content), scan.grid)
    except InputError as error:
        raise OutputError(
            f"{path}: A curve file cannot hold this. {error.problem} Save a project instead."
        ) from error
    save_bytes(content, path)


def write_table(path: Path, document: Document, scan: Volume) -> None:
    segments = make_segments(document, derive_masks(document, scan.grid), scan.grid)
    table = StatisticsTable(
        [measure_structure(e.name, e.label, e.slices, scan.grid, scan) for e in segments]
    )
    save_csv(list(table.columns), table.rows, path)
