"""What lies under a slice view's curves and crosshair, and how it is rendered.

VTK renders the scan. Qt paints the cost field and the structures on that, so neither an edit nor
an arriving result costs a frame of OpenGL.
"""

from functools import lru_cache
from typing import NamedTuple

from PyQt6.QtGui import QImage, QPainter

from interslice.image.volume import Volume
from interslice.interpolation.prediction import Prediction
from interslice.masks.stack import SliceIndex
from interslice_app.display.window_level import WindowLevel
from interslice_app.session.display import OverlayStyle
from interslice_app.views.slice import layers
from interslice_app.views.slice.painter import SlicePainter
from interslice_app.views.slice.renderer import SliceRenderer
from interslice_app.views.slice.sections import Section
from interslice_app.views.slice.viewport import Viewport


class FrameContent(NamedTuple):
    """All that a frame depends on, so that equal contents give equal frames."""

    viewport: Viewport
    pixel_ratio: float
    plane: SliceIndex
    window_level: WindowLevel
    overlay_style: OverlayStyle
    sections: tuple[Section, ...]
    predictions: tuple[Prediction, ...]


class FrameCache:
    """Keeps a view's last frame and its layers, and makes again only those that have changed."""

    def __init__(self, volume: Volume, renderer: SliceRenderer) -> None:
        def make_grey_layer(plane: SliceIndex, window_level: WindowLevel) -> layers.Layer:
            values = plane.axis.slices(volume.voxels)[plane.slice]
            return layers.make_grey_layer(values, window_level, volume.inverted)

        self._grey, self._heat = lru_cache(1)(make_grey_layer), lru_cache(1)(layers.make_heat_layer)
        self._tint = lru_cache(1)(layers.make_tint_layer)
        self._backdrop = lru_cache(1)(renderer.render)
        self._last: tuple[FrameContent, QImage] | None = None

    def get_frame(self, content: FrameContent) -> QImage:
        if not self._last or self._last[0] != content:
            self._last = content, self._render(content)
        return self._last[1]

    def _render(self, content: FrameContent) -> QImage:
        viewport, ratio, plane, window_level, overlay_style, sections, predictions = content
        frame = self._backdrop(viewport, ratio, self._grey(plane, window_level)).copy()
        with QPainter(frame) as painter:
            slice_painter = SlicePainter(painter, viewport)
            if heat := self._heat(predictions, plane):
                slice_painter.draw_layer(heat, is_smooth=True)
            if tint := self._tint(sections, overlay_style):
                slice_painter.draw_layer(tint, is_smooth=False)
            for section in sections:
                if section.is_outlined and overlay_style is not OverlayStyle.TINT:
                    slice_painter.draw_edges(section.edges, section.colour)
            if predictions and predictions[0].plane == plane:
                slice_painter.draw_predicted(predictions[0].outlines)
        return frame
