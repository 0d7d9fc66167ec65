"""Renders a slice and its cost field with VTK."""

import numpy as np
from PyQt6.QtGui import QImage
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkPolyData
from vtkmodules.vtkRenderingCore import vtkPolyDataMapper2D, vtkTexture, vtkTexturedActor2D

from interslice.grid import Axis, Grid
from interslice.surfaces.resampling import Lattice
from interslice_app.orientation import View, ViewAxes
from interslice_app.views.canvas import Canvas
from interslice_app.views.layers import Layer
from interslice_app.views.viewport import Viewport

_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


class _Sheet:
    """A rectangle with a layer as its texture. It renders in a third of a vtkImageSlice's time."""

    def __init__(self, canvas: Canvas) -> None:
        self._layer: Layer | None = None
        self._placed: object = None
        self._colours, self._image = vtkUnsignedCharArray(), vtkImageData()
        self._colours.SetNumberOfComponents(4)
        self._image.GetPointData().SetScalars(self._colours)
        texture = vtkTexture()
        texture.SetInputData(self._image)
        texture.SetColorModeToDirectScalars()
        texture.SetWrap(vtkTexture.ClampToEdge)
        texture.InterpolateOn()
        self._corners, cells, rectangle = vtkPoints(), vtkCellArray(), vtkPolyData()
        self._corners.SetNumberOfPoints(4)
        cells.InsertNextCell(4, [0, 1, 2, 3])
        rectangle.SetPoints(self._corners)
        rectangle.SetPolys(cells)
        rectangle.GetPointData().SetTCoords(numpy_to_vtk(_CORNERS, deep=True))
        mapper, self.actor = vtkPolyDataMapper2D(), vtkTexturedActor2D()
        mapper.SetInputData(rectangle)
        self.actor.SetMapper(mapper)
        self.actor.SetTexture(texture)
        canvas.renderer.AddViewProp(self.actor)

    def show(self, layer: Layer, viewport: Viewport, pixel_ratio: float) -> None:
        """It is placed in the frame's pixels. VTK's y points up, so the frame is upside down."""
        self.actor.VisibilityOn()
        height, width = layer.lattice.shape
        if layer is not self._layer:
            # VTK would take a single column for a row.
            rgba = layer.rgba.repeat(2, axis=1) if width == 1 else np.ascontiguousarray(layer.rgba)
            self._layer, self._lent = layer, rgba
            self._colours.SetVoidArray(rgba, rgba.nbytes, 1)
            self._colours.Modified()
            self._image.SetDimensions(rgba.shape[1], height, 1)
            self._image.Modified()
        if self._placed != (layer.lattice, viewport, pixel_ratio):
            self._placed = layer.lattice, viewport, pixel_ratio
            corners = viewport.to_screen(layer.lattice.to_slice(_CORNERS * (width, height) - 0.5))
            for n, (x, y) in enumerate((corners * pixel_ratio).tolist()):
                self._corners.SetPoint(n, x, y, 0)
            self._corners.Modified()


class SliceScene:
    """Serves all the slice views in turn, since each OpenGL context is slow to start."""

    def __init__(self) -> None:
        self._canvas = Canvas()
        self._sheets = {axis: (_Sheet(self._canvas), _Sheet(self._canvas)) for axis in Axis}
        # Compile the shaders now, and not in the middle of the user's first gesture.
        grid = Grid((2, 2, 2), np.eye(4))
        clear = Layer(np.zeros((2, 2), np.uint32), Lattice((2, 2)))
        for view in View:
            self.render(Viewport(grid, ViewAxes.of(grid, view), (8, 8)), 1, clear, clear)

    def render(
        self, viewport: Viewport, pixel_ratio: float, grey: Layer, heat: Layer | None
    ) -> QImage:
        for sheets in self._sheets.values():
            for sheet in sheets:
                sheet.actor.VisibilityOff()
        for sheet, layer in zip(self._sheets[viewport.axes.through], (grey, heat), strict=True):
            if layer:
                sheet.show(layer, viewport, pixel_ratio)
        width, height = (max(round(side * pixel_ratio), 1) for side in viewport.size)
        frame = self._canvas.render_upside_down(width, height)
        frame.setDevicePixelRatio(pixel_ratio)
        return frame

    def close(self) -> None:
        self._canvas.close()
