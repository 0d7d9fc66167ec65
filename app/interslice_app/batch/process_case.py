"""All the work on one case: its labels, meshes, measures and preview."""

from dataclasses import astuple
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import interslice
from interslice.device import get_runtime
from interslice.errors import error_context
from interslice.image.volume import Volume
from interslice.interpolation.fill import SHARED
from interslice.interpolation.parameters import get_transition
from interslice.io import load
from interslice.io.export import ExportOptions, plan_files
from interslice.io.inputs import load_keys
from interslice.io.read_labels import as_segmentation
from interslice.masks.labelmap import count_shared_voxels
from interslice.masks.stack import MaskStack, union
from interslice.measure.metrics import dice_and_hd95, match_structures
from interslice.segmentation import Segment, Segmentation
from interslice_app.batch.cases import Case
from interslice_app.batch.fingerprints import fingerprints, without_paths
from interslice_app.batch.messages import PREVIEW, BatchConfig, Record, Result, SummaryRow
from interslice_app.display import snapshots

_LABELS, _LAYERED, _MESH = "labels.nii.gz", "labels.seg.nrrd", "mesh.stl"


class _Made(NamedTuple):
    """What `is_layered` has named structures, which may lie within each other."""

    labels: Volume
    segments: list[Segment]
    doubts: dict[int, float | None]
    notes: list[str]
    is_layered: bool = False


class _Partner(NamedTuple):
    label: int | None
    masks: MaskStack


def segment_case(case: Case, recipe: BatchConfig) -> Result:
    inputs = fingerprints(case)  # First, so that a change during the work is seen next time.
    image = load.pick_volume(case.inputs["image"], case.pick, recipe.spacing).load_scan()
    notes, reference = [f"image: {each}" for each in image.notes], None
    if "reference" in case.inputs:
        reference = interslice.load_labels(case.inputs["reference"], image)
        notes += [f"reference: {each}" for each in reference.notes]
    is_fill = "keys" in case.inputs
    made = (_filled if is_fill else _searched)(case, recipe, image)
    notes += made.notes
    partners = _partners(made, reference, is_fill, notes) if reference else {}
    files = _files(made, recipe.meshes, notes)
    outlined = [each.masks for each in partners.values()]
    if is_fill:
        worst_first = sorted(made.segments, key=lambda each: -(each.mean_doubt or 0))
        files[PREVIEW] = snapshots.three_views(image, worst_first, outlined)
    else:
        files[PREVIEW] = snapshots.projections(
            image, made.segments, outlined, recipe.vessels["dark"]
        )
    record = Record(
        recipe.version,
        get_runtime(recipe.device).name,
        recipe.settings_for(case),
        recipe.meshes,
        inputs,
        [_finding(each, made, partners.get(each.label)) for each in made.segments],
        [without_paths(each, case) for each in notes],
    )
    return Result(record, files)


def _filled(case: Case, recipe: BatchConfig, image: Volume) -> _Made:
    keys = load_keys(case.inputs["keys"], image)
    with error_context(case.inputs["keys"]):
        labels = interslice.fill(image, keys, **recipe.fill, device=recipe.device)
    segments, is_layered = list(labels.structures.values()), isinstance(keys, dict | Segmentation)
    notes = [f"keys: {each}" for each in getattr(keys, "notes", ())]
    notes += [each for each in labels.notes if SHARED not in each]
    shared = count_shared_voxels([each.slices for each in segments])
    if shared and is_layered:
        notes.append(
            f"{shared:,} voxels belong to more than one structure. {_LAYERED} and the measures "
            f"keep them in each, and {_LABELS} in one."
        )
    elif shared:  # Keys that cannot overlap mean neighbours, so measure what each is left with.
        left = as_segmentation(Volume(labels.voxels, grid=image.grid), None).structures
        segments = [
            Segment(e.structure, left[e.label].structure_mask, image.grid) for e in segments
        ]
    return _Made(labels, segments, {e.label: e.mean_doubt for e in segments}, notes, is_layered)


def _searched(case: Case, recipe: BatchConfig, image: Volume) -> _Made:
    with error_context(case.inputs["image"]):
        vessels = interslice.segment_vessels(
            image, **recipe.vessels, with_doubt=True, device=recipe.device
        )
    segment = vessels.segment
    return _Made(vessels, [segment], {segment.label: vessels.doubt}, list(vessels.notes))


def _partners(
    made: _Made, reference: Segmentation, is_fill: bool, notes: list[str]
) -> dict[int, _Partner]:
    """Vessels are compared with all that is labelled, unless a structure has their name."""
    theirs, first = list(reference.structures.values()), made.segments[0]
    if not is_fill and all(each.name.casefold() != first.name.casefold() for each in theirs):
        nothing: MaskStack = {}
        everything = reduce(union, (each.slices for each in theirs), nothing)
        return {first.label: _Partner(theirs[0].label if len(theirs) == 1 else None, everything)}
    paired = match_structures(made.segments, theirs)
    if unpaired := [str(each.label) for each in made.segments if each.label not in paired]:
        notes.append(f"reference: It has no structure to compare with label {', '.join(unpaired)}.")
    return {label: _Partner(each.label, each.slices) for label, each in paired.items()}


def _finding(segment: Segment, made: _Made, partner: _Partner | None) -> SummaryRow:
    at, grid = segment.suggestion, made.labels.grid
    dice, distance = dice_and_hd95(segment.slices, partner.masks, grid) if partner else (None, None)
    k_d, k_g, search_width = astuple(get_transition(segment.structure.settings, segment.method))
    settings = {"method": segment.method, "k_d": k_d, "k_g": k_g, "search_width": search_width}
    return SummaryRow(
        "ok" if segment.slices else "empty",
        segment.label,
        segment.name,
        "#" + bytes(segment.colour).hex(),
        segment.millilitres,
        made.doubts[segment.label],
        suggested_axis=at.axis if at else None,
        suggested_slice=at.slice if at else None,
        reference_label=partner.label if partner else None,
        dice=dice,
        hd95_mm=distance,
        filled_with=settings if segment.doubt else None,
    )


def _files(made: _Made, meshes: bool, notes: list[str]) -> dict[str, bytes]:
    with TemporaryDirectory() as scratch:
        folder, grid = Path(scratch), made.labels.grid
        load.write_volume(made.labels, folder / _LABELS)  # Any overlap is kept in the layered file.
        if made.is_layered:
            plan_files(made.segments, grid, folder / _LAYERED, ExportOptions()).write()
        for each in made.segments if meshes else ():
            if len(each.mesh.triangles):
                plan_files([each], grid, folder / _MESH, ExportOptions(split=True)).write()
            else:
                notes.append(f"Label {each.label} has no surface, and so no mesh.")
        return {each.name: each.read_bytes() for each in sorted(folder.iterdir())}
