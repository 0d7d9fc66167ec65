"""The scan itself in the 3D view: as faint tissue, or as a maximum-intensity projection."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import vtkmodules.vtkRenderingVolumeOpenGL2  # noqa: F401 (registers the ray caster)
from numpy.typing import NDArray
from vtkmodules.vtkCommonDataModel import vtkPiecewiseFunction
from vtkmodules.vtkRenderingCore import vtkColorTransferFunction, vtkVolume
from vtkmodules.vtkRenderingVolume import vtkGPUVolumeRayCastMapper

from interslice.mesh.image import image_data
from interslice.volume import Volume
from interslice_app.session.scan import Scan
from interslice_app.views.canvas import vtk_matrix
from interslice_resources.tables import CT_RENDERING, MIP_RENDERING, PLAIN_RENDERING

_LONGEST_SIDE = 256


def tissue_prop(scan: Scan) -> vtkVolume:
    volume = scan.volume
    k, j, i = _steps(volume)
    voxels: NDArray[Any] = volume.voxels[::k, ::j, ::i].astype(np.float32)
    if not scan.is_ct:
        voxels = scan.window.shades(voxels, volume.inverted)
    table = CT_RENDERING if scan.is_ct else PLAIN_RENDERING
    return _prop(volume, voxels, table, projects=False)


def projection_prop(volume: Volume) -> vtkVolume:
    """Each block keeps its brightest voxel, or thin vessels would break up."""
    voxels, brightest = volume.voxels, np.minimum if volume.inverted else np.maximum
    for axis, step in enumerate(_steps(volume)):
        voxels = brightest.reduceat(voxels, range(0, voxels.shape[axis], step), axis)
    voxels = voxels.astype(np.float32) * (-1 if volume.inverted else 1)
    low, high = np.quantile(voxels.max(axis=0), [0.2, 0.99])
    return _prop(volume, (voxels - low) / ((high - low) or 1), MIP_RENDERING, projects=True)


def _steps(volume: Volume) -> list[int]:
    return [math.ceil(count / _LONGEST_SIDE) for count in volume.shape]


def _prop(
    volume: Volume, voxels: NDArray[Any], table: Sequence[Sequence[float]], projects: bool
) -> vtkVolume:
    diagonal = float(np.linalg.norm(np.multiply(volume.spacing, volume.shape[::-1])))
    steps = np.array(_steps(volume)[::-1])
    voxels = np.clip(voxels, table[0][0], table[-1][0]).astype(np.float32)
    # The ray caster needs two samples along every axis.
    image = image_data(np.pad(voxels, [(0, int(count == 1)) for count in voxels.shape], "edge"))
    image.SetSpacing(*(steps * volume.spacing))
    mapper = vtkGPUVolumeRayCastMapper()
    mapper.SetInputData(image)
    mapper.UseJitteringOn()
    mapper.AutoAdjustSampleDistancesOff()
    mapper.SetSampleDistance(diagonal / 300)
    if projects:
        image.SetOrigin(*((steps - 1) / 2 * volume.spacing))
        mapper.SetBlendModeToMaximumIntensity()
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
