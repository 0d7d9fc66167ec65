"""The options of `fill` and of `auto` that `batch` takes too."""

from typing import Annotated

import typer

from interslice.image.grid import Axis
from interslice.model.fill_options import Method
from interslice.vessels.options import Preset

AxisOption = Annotated[
    Axis | None,
    typer.Option(help="The image's axis that numbers the keys. Found from them by default."),
]
SlicesOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="AXIS=N,N",
        help="The slices that are drawn whole, such as k=10,20,30, or k=4::8 for every 8th. "
        "Repeat it for other axes. Found from the keys by default.",
    ),
]
ExtendOption = Annotated[
    bool,
    typer.Option("--extend", help="Go on past the outer keys, to where each region ends."),
]
SnapOption = Annotated[
    bool, typer.Option("--snap", help="Move rough keys to the edges near them first.")
]
MethodOption = Annotated[
    Method | None,
    typer.Option(
        help="By default, regions for closed curves and paths for the others. "
        "shape ignores the image."
    ),
]
KdOption = Annotated[
    float | None, typer.Option(help="Pixels that a step may stray from the registration.")
]
KgOption = Annotated[
    float | None, typer.Option(help="Fraction of the contrast by which a step may change.")
]
SearchWidthOption = Annotated[
    int | None, typer.Option(help="Pixels searched on each side of the registration.")
]

RangeOption = Annotated[
    tuple[float, float] | None,
    typer.Option("--range", metavar="LOW HIGH", help="The intensities that vessels have."),
]
SensitivityOption = Annotated[
    float, typer.Option(help="From 0, only the brightest vessels, to 1, the faintest too.")
]
LargestOption = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Keep only the N largest trees of vessels.")
]
DarkOption = Annotated[
    bool, typer.Option("--dark", help="The vessels are darker than their background.")
]
PresetOption = Annotated[
    Preset, typer.Option(help="published is Wong and Chung's method, with a flood guard.")
]


def join_repeats(values: list[str] | None) -> str | None:
    """Return the text of all uses of an option, or None if it was not used."""
    return None if values is None else ";".join(values)
