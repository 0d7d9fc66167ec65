"""Renders the volume and the structures' surfaces with VTK. A scene stays on one thread."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import vtkmodules.vtkRenderingVolumeOpenGL2  # noqa: F401 (registers the ray caster)
from numpy.typing import NDArray
from PyQt6.QtGui import QImage
from vtkmodules.vtkCommonDataModel import vtkPiecewiseFunction
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkColorTransferFunction,
    vtkVolume,
)
from vtkmodules.vtkRenderingVolume import vtkGPUVolumeRayCastMapper

from interslice.grid import Doubles
from interslice.mesh.image import image_data
from interslice_app.session.state import Scan
from interslice_app.views.actors import lines_actor, surface_actor
from interslice_app.views.canvas import Canvas, vtk_matrix
from interslice_app.views.models import Model
from interslice_resources.tables import CT_RENDERING, PLAIN_RENDERING

_LONGEST_SIDE = 256
_VIEW_ANGLE = 25
_LINE_WIDTH, _PATH_WIDTH = 3, 1.5
_PATH_COLOUR = "#ffe9a8"
_OVER_PATHS = 0.35  # The opacity of a surface that would hide its paths.


@dataclass(frozen=True)
class Orbit:
    """A camera that circles the patient with the head up. At 0 degrees it faces the front."""

    azimuth: float = 25
    elevation: float = 18
    zoom: float = 1
    pan: tuple[float, float, float] = (0, 0, 0)  # In view heights at zoom 1.

    def directions(self) -> Doubles:
        """Rows for right, up and toward the eye, in RAS."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        eye = [math.sin(turn) * math.cos(tilt), math.cos(turn) * math.cos(tilt), math.sin(tilt)]
        right = [-math.cos(turn), math.sin(turn), 0]
        return np.array([right, np.cross(eye, right), eye])


class Shot(NamedTuple):
    size: tuple[int, int]
    orbit: Orbit
    shows_volume: bool
    shows_paths: bool


class VolumeScene:
    def __init__(self, scan: Scan) -> None:
        self._canvas = Canvas()
        self._canvas.renderer.SetBackground(0.02, 0.025, 0.035)
        affine, counts = scan.volume.affine, np.array(scan.volume.shape[::-1])
        self._centre = scan.volume.grid.to_space((counts - 1) / 2)
        edges = affine[:3, :3] * counts
        self._wide, self._tall, _ = np.abs(Orbit().directions() @ edges).sum(axis=1).tolist()
        self._volume = _volume_prop(scan, float(np.linalg.norm(edges)))
        self._canvas.renderer.AddVolume(self._volume)
        self._actors: dict[Model, tuple[vtkActor, vtkActor, vtkActor]] = {}

    def render(self, shot: Shot, models: Collection[Model]) -> QImage:
        renderer = self._canvas.renderer
        for gone in set(self._actors) - set(models):
            for actor in self._actors.pop(gone):
                renderer.RemoveActor(actor)
        for new in set(models) - set(self._actors):
            self._actors[new] = (
                surface_actor(new.mesh, new.colour),
                lines_actor(new.lines, new.colour, _LINE_WIDTH),
                lines_actor(new.paths, _PATH_COLOUR, _PATH_WIDTH),
            )
            for actor in self._actors[new]:
                renderer.AddActor(actor)
        for model, (surface, _, paths) in self._actors.items():
            paths.SetVisibility(shot.shows_paths)
            surface.GetProperty().SetOpacity(_OVER_PATHS if shot.shows_paths and model.paths else 1)
        self._volume.SetVisibility(shot.shows_volume)

        _, up, eye = shot.orbit.directions()
        height = max(self._tall, self._wide * shot.size[1] / shot.size[0])
        focus = self._centre + height * np.array(shot.orbit.pan)
        distance = height / 2 / math.tan(math.radians(_VIEW_ANGLE / 2))
        camera = renderer.GetActiveCamera()
        camera.SetFocalPoint(*focus)
        camera.SetPosition(*(focus + distance * eye))
        camera.SetViewUp(*up)
        camera.SetViewAngle(_VIEW_ANGLE / shot.orbit.zoom)
        renderer.ResetCameraClippingRange()
        return self._canvas.render(*shot.size)

    def close(self) -> None:
        self._canvas.close()


def _volume_prop(scan: Scan, diagonal: float) -> vtkVolume:
    volume = scan.volume
    k, j, i = (math.ceil(count / _LONGEST_SIDE) for count in volume.shape)
    voxels: NDArray[Any] = volume.voxels[::k, ::j, ::i].astype(np.float32)
    if not scan.is_ct:
        level, width = scan.window
        voxels = (voxels - level) / (-width if volume.inverted else width) + 0.5
    table = CT_RENDERING if scan.is_ct else PLAIN_RENDERING
    voxels = np.clip(voxels, table[0][0], table[-1][0])
    # The ray caster needs two samples along every axis.
    image = image_data(np.pad(voxels, [(0, int(count == 1)) for count in voxels.shape], "edge"))
    image.SetSpacing(*(np.array(volume.spacing) * (i, j, k)))
    mapper = vtkGPUVolumeRayCastMapper()
    mapper.SetInputData(image)
    mapper.UseJitteringOn()
    mapper.AutoAdjustSampleDistancesOff()
    mapper.SetSampleDistance(diagonal / 300)
    colour, opacity = vtkColorTransferFunction(), vtkPiecewiseFunction()
    for value, red, green, blue, alpha in table:
        colour.AddRGBPoint(value, red, green, blue)
        opacity.AddPoint(value, alpha)
    prop = vtkVolume()
    prop.SetMapper(mapper)
    prop.SetUserMatrix(vtk_matrix(volume.affine / [*volume.spacing, 1]))
    look = prop.GetProperty()
    look.SetColor(colour)
    look.SetScalarOpacity(opacity)
    look.SetScalarOpacityUnitDistance(diagonal / 100)
    look.SetInterpolationTypeToLinear()
    return prop
