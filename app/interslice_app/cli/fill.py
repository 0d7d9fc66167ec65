"""interslice fill"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import interslice
from interslice.errors import error_context
from interslice.io import names
from interslice.io.atomic import save_text
from interslice.io.export import ExportOptions
from interslice.io.inputs import load_keys
from interslice.model.fill_options import FillOptions
from interslice_app.cli import options
from interslice_app.cli.common import (
    DeviceOption,
    ForceOption,
    ImageArgument,
    PickOption,
    SpacingOption,
    guard_output,
    progress_bar,
    say,
    say_notes,
)
from interslice_app.cli.outputs import (
    FormatOption,
    OrderOption,
    Outputs,
    OutputsOption,
    SplitOption,
    parsed_order,
)


def fill(
    image: ImageArgument,
    keys: Annotated[
        Path, typer.Argument(help="A segmentation drawn on some slices only, or curves as .json.")
    ],
    outputs: OutputsOption,
    axis: options.AxisOption = None,
    method: options.MethodOption = None,
    k_d: options.StrayOption = None,
    k_g: options.ChangeOption = None,
    search_width: options.SearchWidthOption = None,
    report: Annotated[
        Path | None,
        typer.Option(help="Write each slice's doubt, and the measures, to this .json file."),
    ] = None,
    dicom_format: FormatOption = None,
    split: SplitOption = False,
    order: OrderOption = None,
    pick: PickOption = None,
    spacing: SpacingOption = None,
    device: DeviceOption = None,
    force: ForceOption = False,
) -> None:
    """Fill each label of KEYS between its own key slices, and say where to draw next."""
    FillOptions(method, k_d, k_g, search_width)  # Refused here, the message does not blame KEYS.
    choices = ExportOptions(dicom_format, split, parsed_order(order))
    files = Outputs(outputs, choices, force, (image, keys))
    if report:
        names.check_target(report, names.JSON)
        guard_output(report, force, (image, keys))
    with progress_bar("Filling") as progress:
        volume = interslice.load(image, pick=pick, spacing=spacing)
        files.check_image(volume)
        drawn = load_keys(keys, volume)
        with error_context(keys):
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
        files.settle_by(labels)
        segments = list(labels.structures.values())
        notes = files.write(segments, volume, (keys,) if isinstance(drawn, dict) else drawn.files)
    if report:
        content = {"structures": [_report(each) for each in segments]}
        save_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", report)
    for segment in segments:
        print(_summary(segment))
    say_notes(image, volume.notes)
    say_notes(keys, () if isinstance(drawn, dict) else drawn.notes)
    for note in *labels.notes, *notes:
        say(note)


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
