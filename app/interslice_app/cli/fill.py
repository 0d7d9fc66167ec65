"""interslice fill"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import interslice
from interslice import io
from interslice.errors import concerning
from interslice.grid import Axis
from interslice.surfaces.settings import Method, Settings
from interslice_app.cli.common import (
    DeviceOption,
    ForceOption,
    ImageArgument,
    OutputsOption,
    check_outputs,
    guard_output,
    progress_bar,
    say,
)


def fill(
    image: ImageArgument,
    keys: Annotated[
        Path, typer.Argument(help="A label volume drawn on some slices only, or curves as .json.")
    ],
    outputs: OutputsOption,
    axis: Annotated[
        Axis | None,
        typer.Option(
            help="IMAGE's axis that numbers the drawn slices. Found from KEYS by default."
        ),
    ] = None,
    method: Annotated[
        Method | None,
        typer.Option(
            help="By default, regions for closed curves and paths for the others. "
            "shape ignores the image."
        ),
    ] = None,
    k_d: Annotated[
        float | None, typer.Option(help="Pixels that a step may stray from the registration.")
    ] = None,
    k_g: Annotated[
        float | None, typer.Option(help="Share of the contrast by which a step may change.")
    ] = None,
    search_width: Annotated[
        int | None, typer.Option(help="Pixels searched on each side of the registration.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(help="Write each slice's doubt, and the measures, to this .json file."),
    ] = None,
    device: DeviceOption = None,
    force: ForceOption = False,
) -> None:
    """Fill each label of KEYS between its own key slices, and say where to draw next."""
    Settings(method, k_d, k_g, search_width)  # Refused here, the message does not blame KEYS.
    check_outputs(outputs, force, (image, keys))
    if report:
        io.check_target(report, io.JSON_ENDINGS)
        guard_output(report, force, (image, keys))
    is_json = io.ending_of(keys) in io.JSON_ENDINGS
    with progress_bar("Filling") as progress:
        volume = interslice.load(image)
        drawn = interslice.load_curves(keys) if is_json else interslice.load(keys)
        with concerning(keys):
            labels = interslice.fill(
                volume,
                drawn,
                axis,
                method=method,
                k_d=k_d,
                k_g=k_g,
                search_width=search_width,
                device=device,
                progress=progress,
            )
        _write(labels, outputs, force, (image, keys))
    segments = labels.structures.values()
    if report:
        content = {"structures": [_report(each) for each in segments]}
        io.save_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", report)
    for segment in segments:
        print(_summary(segment))
    key_notes = () if isinstance(drawn, dict) else drawn.notes
    for path, notes in (image, volume.notes), (keys, key_notes + labels.notes):
        for note in notes:
            say(f"{path}: {note}")


def _write(
    labels: interslice.Segmentation, outputs: list[Path], force: bool, inputs: tuple[Path, ...]
) -> None:
    """Every file is checked before the first is written."""
    files: dict[Path, interslice.Volume | interslice.Mesh] = {}
    for path in outputs:
        if io.ending_of(path) in io.VOLUME_ENDINGS:
            files[path] = labels
            continue
        for label, segment in labels.structures.items():
            own = io.path_for_label(path, label) if len(labels.structures) > 1 else path
            io.check_target(own, io.MESH_ENDINGS)
            io.check_has_surface(segment.mesh, own)
            guard_output(own, force, inputs)
            files[own] = segment.mesh
    for path, content in files.items():
        interslice.save(content, path)


def _summary(segment: interslice.Segment) -> str:
    line = f"Label {segment.label}: a {segment.kind}"
    if segment.length is not None:
        line += f" {segment.length:.1f} mm long"
    if segment.area is not None:
        line += f" of {segment.area:.1f} square mm"
    line += f", {len(segment.doubt)} slices filled by {segment.method}."
    if segment.suggestion:
        axis, index = segment.suggestion
        line += f" Doubt is up to {max(segment.doubt.values()):.2f}."
        line += f" Another curve would help most at {axis} = {index}."
    return line


def _report(segment: interslice.Segment) -> dict[str, Any]:
    return {
        "label": segment.label,
        "name": segment.name,
        "kind": segment.kind,
        "method": segment.method,
        "length_mm": segment.length,
        "area_mm2": segment.area,
        "points_ras": None if segment.points is None else segment.points.tolist(),
        "suggestion": segment.suggestion and segment.suggestion._asdict(),
        "doubt": [{**at._asdict(), "doubt": round(each, 4)} for at, each in segment.doubt.items()],
    }
