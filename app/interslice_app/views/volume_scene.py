"""Renders the volume and the structures' surfaces with VTK. A scene stays on one thread."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import vtkmodules.vtkRenderingVolumeOpenGL2  # noqa: F401 (registers the ray caster)
from numpy.typing import NDArray
from PIL import ImageColor
from PyQt6.QtGui import QImage
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPiecewiseFunction, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkTriangleMeshPointNormals
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkColorTransferFunction,
    vtkPolyDataMapper,
    vtkVolume,
)
from vtkmodules.vtkRenderingVolume import vtkGPUVolumeRayCastMapper

from interslice.grid import Doubles
from interslice.mesh.image import image_data
from interslice.mesh.surface import Surface
from interslice_app.session.state import Scan
from interslice_app.views.canvas import Canvas, vtk_matrix
from interslice_resources.tables import CT_RENDERING, PLAIN_RENDERING

_LONGEST_SIDE = 256
_VIEW_ANGLE = 25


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
    surfaces: tuple[tuple[Surface, str], ...]
    shows_volume: bool


class VolumeScene:
    def __init__(self, scan: Scan) -> None:
        self._canvas = Canvas()
        self._canvas.renderer.SetBackground(0.02, 0.025, 0.035)
        affine, counts = scan.volume.affine, np.array(scan.volume.shape[::-1])
        self._centre = affine[:3, :3] @ (counts - 1) / 2 + affine[:3, 3]
        edges = affine[:3, :3] * counts
        self._wide, self._tall, _ = np.abs(Orbit().directions() @ edges).sum(axis=1).tolist()
        self._volume = _volume_prop(scan, float(np.linalg.norm(edges)))
        self._canvas.renderer.AddVolume(self._volume)
        self._actors: dict[tuple[Surface, str], vtkActor] = {}

    def render(self, shot: Shot) -> QImage:
        renderer = self._canvas.renderer
        for gone in set(self._actors) - set(shot.surfaces):
            renderer.RemoveActor(self._actors.pop(gone))
        for new in set(shot.surfaces) - set(self._actors):
            self._actors[new] = _surface_actor(*new)
            renderer.AddActor(self._actors[new])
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


def _surface_actor(surface: Surface, colour: str) -> vtkActor:
    points, cells, mesh = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(surface.vertices.astype(np.float32), deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(surface.triangles.ravel(), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    normals = vtkTriangleMeshPointNormals()
    normals.SetInputData(mesh)
    mapper = vtkPolyDataMapper()
    mapper.SetInputConnection(normals.GetOutputPort())
    actor = vtkActor()
    actor.SetMapper(mapper)
    look = actor.GetProperty()
    look.SetColor(*(channel / 255 for channel in ImageColor.getrgb(colour)))
    look.SetAmbient(0.12)
    look.SetSpecular(0.25)
    look.SetSpecularPower(25)
    return actor
