"""What lies under a slice view's curves and crosshair, and how it is rendered.

VTK renders the scan and the cost field. Qt paints the structures on that, so an edit costs no
frame of OpenGL.
"""

from functools import lru_cache
from typing import NamedTuple

from PyQt6.QtGui import QImage, QPainter

from interslice.planes import Plane
from interslice.surfaces.prediction import Prediction
from interslice.volume import Volume
from interslice_app.contrast import Window
from interslice_app.session.display import Look
from interslice_app.views import layers
from interslice_app.views.annotations import Annotator
from interslice_app.views.sections import Section
from interslice_app.views.slice_scene import SliceScene
from interslice_app.views.viewport import Viewport


class Content(NamedTuple):
    """Equal contents give equal frames."""

    viewport: Viewport
    pixel_ratio: float
    plane: Plane
    window: Window
    look: Look
    sections: tuple[Section, ...]
    predictions: tuple[Prediction, ...]


class Frames:
    """Keeps a view's last frame and its layers, and makes again only those that have changed."""

    def __init__(self, volume: Volume, scene: SliceScene) -> None:
        def grey(plane: Plane, window: Window) -> layers.Layer:
            values = plane.axis.slices(volume.voxels)[plane.slice]
            return layers.grey(values, window, volume.inverted)

        self._grey, self._heat = lru_cache(1)(grey), lru_cache(1)(layers.heat)
        self._tint, self._backdrop = lru_cache(1)(layers.tint), lru_cache(1)(scene.render)
        self._last: tuple[Content, QImage] | None = None

    def of(self, content: Content) -> QImage:
        if not self._last or self._last[0] != content:
            self._last = content, self._render(content)
        return self._last[1]

    def _render(self, content: Content) -> QImage:
        viewport, ratio, plane, window, look, sections, predictions = content
        grey, heat = self._grey(plane, window), self._heat(predictions, plane)
        frame = self._backdrop(viewport, ratio, grey, heat).copy()
        with QPainter(frame) as painter:
            annotate = Annotator(painter, viewport)
            if tint := self._tint(sections, look):
                annotate.tint(tint)
            for section in sections:
                if section.is_outlined and look is not Look.TINT:
                    annotate.edges(section.edges, section.colour)
            if predictions and predictions[0].plane == plane:
                annotate.predicted(predictions[0].outlines)
        return frame
