"""The peer of the window: a VTK slice view and nothing more.

It is one vtkImageSlice over the whole int16 volume, with a level and a window and linear
interpolation, in a vtkRenderWindow on the same display with no multisampling. The slice is as large
in it as in our view. A frame is the next slice number, `Render` and `WaitForCompletion`.
"""

import numpy as np
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401 (registers the OpenGL classes)
from speed.timing import seconds
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import (
    vtkImageSlice,
    vtkImageSliceMapper,
    vtkRenderer,
    vtkRenderWindow,
)

from interslice.mesh.vtk_bridge import to_image_data


def bare_frames(view, session, count=30):
    """Time some frames like those of `view`, after two that warm up, and return their seconds."""
    voxels, ratio = session.scan.volume.voxels, view.devicePixelRatioF()
    width, height = round(view.width() * ratio), round(view.height() * ratio)
    mapper, actor = vtkImageSliceMapper(), vtkImageSlice()
    mapper.SetInputData(to_image_data(voxels))
    actor.SetMapper(mapper)
    actor.GetProperty().SetColorLevel(session.view.window_level.level)
    actor.GetProperty().SetColorWindow(session.view.window_level.width)
    renderer, window = vtkRenderer(), vtkRenderWindow()
    renderer.AddViewProp(actor)
    renderer.GetActiveCamera().ParallelProjectionOn()
    window.SetMultiSamples(0)
    window.SetSize(width, height)
    window.AddRenderer(renderer)
    mapper.SetSliceNumber(first := (len(voxels) - count) // 2)
    renderer.ResetCamera()
    renderer.GetActiveCamera().SetParallelScale(view.height() / view.viewport.scale[1] / 2)
    renderer.GetActiveCamera().SetClippingRange(1, 1e5)

    def frame():
        mapper.SetSliceNumber(mapper.GetSliceNumber() + 1)
        window.Render()
        window.WaitForCompletion()

    def pixels():
        read = vtkUnsignedCharArray()
        window.GetPixelData(0, 0, width - 1, height - 1, 1, read, 0)
        return vtk_to_numpy(read).copy()

    frame()
    frame()
    before = pixels()
    times = [seconds(frame) for _ in range(count)]
    assert mapper.GetSliceNumber() == first + count + 2
    assert np.mean(pixels() != before) > 0.1, "the bare view shows no slices"
    window.Finalize()
    return times
