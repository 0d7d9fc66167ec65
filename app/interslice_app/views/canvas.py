"""An off-screen VTK window whose frames come back as images.

Going through images lets Qt paint smooth curves and text on top, lets a slow view render on another
thread, and avoids a native child window. Run as a module, this prints the OpenGL renderer.
"""

import vtkmodules.vtkRenderingOpenGL2  # noqa: F401 (registers the OpenGL classes)
from PyQt6.QtGui import QGuiApplication, QImage
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkRenderingCore import vtkRenderer, vtkRenderWindow

from interslice.grid import Doubles


class Canvas:
    def __init__(self) -> None:
        self.renderer = vtkRenderer()
        self.window = vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)  # Many times faster on software OpenGL.
        self.window.AddRenderer(self.renderer)

    def render(self, width: int, height: int) -> QImage:
        self.window.SetSize(width, height)
        self.window.Render()
        pixels = vtkUnsignedCharArray()
        self.window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 1, pixels, 0)
        top_first = vtk_to_numpy(pixels).reshape(height, width, 4)[::-1].tobytes()
        frame = QImage(top_first, width, height, QImage.Format.Format_RGBX8888)
        return frame.convertToFormat(QImage.Format.Format_RGB32)

    def close(self) -> None:
        self.window.Finalize()


def vtk_matrix(matrix: Doubles) -> vtkMatrix4x4:
    converted = vtkMatrix4x4()
    converted.DeepCopy(matrix.ravel().tolist())
    return converted


if __name__ == "__main__":
    application = QGuiApplication([])  # Fails where the window itself would.
    canvas = Canvas()
    canvas.render(8, 8)
    facts = dict(
        line.partition(":")[::2] for line in canvas.window.ReportCapabilities().split("\n")
    )
    print(f"{facts['OpenGL renderer string'].strip()}, {facts['OpenGL version string'].strip()}")
