"""interslice auto"""

from pathlib import Path
from typing import Annotated

import typer

import interslice
from interslice import io
from interslice.errors import OutputError, concerning
from interslice.vessels.options import USUAL_SENSITIVITY, MixtureKind, Preset, Tensor
from interslice.vessels.segmenting import mask_on
from interslice_app.cli.common import (
    DeviceOption,
    ForceOption,
    ImageArgument,
    OutputsOption,
    check_outputs,
    progress_bar,
    say,
)
from interslice_kernels.prior import Prior


def auto(
    image: ImageArgument,
    outputs: OutputsOption,
    mask: Annotated[Path | None, typer.Option(help="Look only where this volume is not 0.")] = None,
    intensity_range: Annotated[
        tuple[float, float] | None,
        typer.Option("--range", metavar="LOW HIGH", help="The intensities that vessels have."),
    ] = None,
    like: Annotated[
        tuple[int, int, int] | None,
        typer.Option(metavar="I J K", help="Learn the range from this voxel of a vessel."),
    ] = None,
    sensitivity: Annotated[
        float, typer.Option(help="From 0, only the brightest vessels, to 1, the faintest too.")
    ] = USUAL_SENSITIVITY,
    dark: Annotated[
        bool, typer.Option("--dark", help="The vessels are darker than their background.")
    ] = False,
    preset: Annotated[
        Preset, typer.Option(help="published is Wong and Chung's method, with a flood guard.")
    ] = Preset.DEFAULT,
    tensor: Annotated[
        Tensor | None,
        typer.Option(help="What gives the orientation. By default, quadrature only if published."),
    ] = None,
    mixture: Annotated[
        MixtureKind, typer.Option(help="Gaussian-uniform, or Maxwell-Gaussian-uniform for speeds.")
    ] = MixtureKind.AUTO,
    sigma_g: Annotated[
        float, typer.Option(help="Voxels over which a neighbour's weight falls.")
    ] = Prior.sigma_g,
    sigma_h: Annotated[
        float, typer.Option(help="How far off the structure a neighbour may lie.")
    ] = Prior.sigma_h,
    beta1: Annotated[float, typer.Option(help="The prior along a vessel.")] = Prior.beta1,
    beta2: Annotated[float, typer.Option(help="The prior around a vessel.")] = Prior.beta2,
    device: DeviceOption = None,
    force: ForceOption = False,
) -> None:
    """Segment the vessels of IMAGE. No option is needed."""
    check_outputs(outputs, force, (image, mask) if mask else (image,))
    with progress_bar("Finding vessels") as progress:
        volume, inside = interslice.load(image), None
        if mask:
            given = interslice.load(mask)
            with concerning(mask):
                inside = mask_on(volume.grid, given)
        vessels = interslice.segment_vessels(
            volume,
            mask=inside,
            intensity_range=intensity_range,
            like=like,
            sensitivity=sensitivity,
            dark=dark,
            preset=preset,
            tensor=tensor,
            mixture=mixture,
            sigma_g=sigma_g,
            sigma_h=sigma_h,
            beta1=beta1,
            beta2=beta2,
            device=device,
            progress=progress,
        )
        meshes = [path for path in outputs if io.ending_of(path) in io.MESH_ENDINGS]
        if meshes and not vessels.trees:
            raise OutputError(f"{meshes[0]}: There is no surface to write. {vessels.notes[0]}")
        for path in outputs:
            interslice.save(vessels.mesh if path in meshes else vessels, path)
    print(f"Vessels: {vessels.millilitres:.4g} mL. Trees: {vessels.trees}.")
    for note in volume.notes + vessels.notes:
        say(f"{image}: {note}")
