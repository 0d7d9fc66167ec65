"""Renders a slice and its overlays with VTK."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtGui import QImage
from vtkmodules.vtkRenderingCore import vtkImageSlice, vtkImageSliceMapper

from interslice.mesh.image import image_data
from interslice.surfaces.resampling import Lattice
from interslice.volume import Volume
from interslice_app.contrast import Window
from interslice_app.orientation import View, ViewAxes
from interslice_app.views.canvas import Canvas, vtk_matrix
from interslice_app.views.layers import Overlay
from interslice_app.views.viewport import Viewport


class _Layer:
    def __init__(self, canvas: Canvas, depth: float, smooth: bool) -> None:
        self._depth = depth
        self._mapper = vtkImageSliceMapper()
        self._mapper.BorderOn()  # Draw the outer half of the edge pixels too.
        self.actor = vtkImageSlice()
        self.actor.SetMapper(self._mapper)
        if not smooth:
            self.actor.GetProperty().SetInterpolationTypeToNearest()
        canvas.renderer.AddViewProp(self.actor)

    def show(self, pixels: NDArray[Any], lattice: Lattice, viewport: Viewport) -> None:
        """The scene's units are screen pixels, with y negated since VTK's points up."""
        origin, x, y = viewport.to_screen(lattice.to_slice(np.array([[0, 0], [1, 0], [0, 1]])))
        matrix = np.eye(4)
        matrix[:2, [0, 1, 3]] = np.transpose([x - origin, y - origin, origin]) * [[1], [-1]]
        matrix[2, 3] = self._depth
        self._mapper.SetInputData(image_data(pixels[None]))
        self.actor.SetUserMatrix(vtk_matrix(matrix))


class SliceScene:
    """Serves all the slice views in turn, since each OpenGL context is slow to start."""

    def __init__(self) -> None:
        self._canvas = Canvas()
        self._canvas.renderer.GetActiveCamera().ParallelProjectionOn()
        self._grey = _Layer(self._canvas, 0, smooth=True)
        self._heat = _Layer(self._canvas, 1, smooth=True)
        self._tint = _Layer(self._canvas, 2, smooth=False)
        # Compile the shaders now, and not in the middle of the user's first gesture.
        pixel = Volume(np.zeros((1, 1, 1)))
        clear = Overlay(np.zeros((1, 1, 4), np.uint8), Lattice((1, 1)))
        viewport = Viewport(pixel.grid, ViewAxes.of(pixel.grid, View.AXIAL), (8, 8))
        self.render(viewport, 1, pixel.voxels[0], Window(0, 1), clear, clear)

    def render(
        self,
        viewport: Viewport,
        pixel_ratio: float,
        grey: NDArray[Any],
        window: Window,
        heat: Overlay | None,
        tint: Overlay | None,
    ) -> QImage:
        """A negative window width shows low values white."""
        self._grey.show(grey.astype(np.float32), Lattice((len(grey), grey.shape[1])), viewport)
        self._grey.actor.GetProperty().SetColorLevel(window.level)
        self._grey.actor.GetProperty().SetColorWindow(window.width)
        for layer, overlay in ((self._heat, heat), (self._tint, tint)):
            layer.actor.SetVisibility(overlay is not None)
            if overlay:
                layer.show(overlay.rgba, overlay.lattice, viewport)
        pixels = [max(round(side * pixel_ratio), 1) for side in viewport.size]
        x, y = (side / pixel_ratio / 2 for side in pixels)
        camera = self._canvas.renderer.GetActiveCamera()
        camera.SetPosition(x, -y, 10)
        camera.SetFocalPoint(x, -y, 0)
        camera.SetParallelScale(y)
        camera.SetClippingRange(1, 20)
        frame = self._canvas.render(*pixels)
        frame.setDevicePixelRatio(pixel_ratio)
        return frame

    def close(self) -> None:
        self._canvas.close()
