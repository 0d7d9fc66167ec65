"""The off-screen VTK window."""

from unittest.mock import Mock

from interslice_app.views import canvas


def test_on_macos_a_canvas_and_one_like_it_make_no_native_window(monkeypatch):
    """Only VTK's class for macOS has this setting, so a mock stands in for it."""
    cocoa = Mock()
    monkeypatch.setattr(canvas, "vtkRenderWindow", cocoa)
    first = canvas.Canvas()
    for made in first, canvas.Canvas(like=first):
        made.window.SetConnectContextToNSView.assert_called_once_with(False)
