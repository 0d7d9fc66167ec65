"""The smooth outlines of masks and curves, as paths that Qt can fill and stroke."""

from collections.abc import Iterable

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainterPath

from interslice._typing import Float64Array
from interslice.curves.smooth_outlines import trace_smooth_outlines
from interslice.curves.spline import Curve
from interslice.masks.slice_mask import SliceMask
from interslice_app.views.qt_arrays import to_polygon

Outlined = SliceMask | tuple[Curve, ...]
"""An area of a slice, given by its pixels or by the closed curves that were drawn around them."""


class OutlineCache:
    """Keeps the paths of a view's last frame, in the slice's pixels."""

    def __init__(self) -> None:
        self._paths: dict[Outlined, QPainterPath] = {}
        self._is_fine = False

    def get_paths(self, areas: list[Outlined], is_fine: bool) -> dict[Outlined, QPainterPath]:
        """Return the path around each area. A path that `is_fine` bears a high zoom."""
        kept = self._paths if is_fine == self._is_fine else {}
        paths = {area: kept[area] for area in areas if area in kept}
        masks = [area for area in areas if isinstance(area, SliceMask) and area not in paths]
        for mask, lines in zip(masks, trace_smooth_outlines(masks, is_fine), strict=True):
            paths[mask] = _make_path(lines)
        for area in areas:
            if isinstance(area, tuple) and area not in paths:
                paths[area] = _join_curves(area)
        self._paths, self._is_fine = paths, is_fine
        return paths


def _make_path(lines: Iterable[Float64Array]) -> QPainterPath:
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for line in lines:
        path.addPolygon(to_polygon(line))
        path.closeSubpath()
    return path


def _join_curves(curves: tuple[Curve, ...]) -> QPainterPath:
    """Return what some curves enclose, where a hole cuts those before it."""
    joined = QPainterPath()
    for curve in curves:
        path = _make_path([curve.outline])
        joined = joined.subtracted(path) if curve.hole else joined.united(path)
    return joined
