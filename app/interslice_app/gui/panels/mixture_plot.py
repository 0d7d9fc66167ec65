"""A histogram of the region searched, with the fitted mixture drawn on it."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from interslice._typing import Float64Array
from interslice.vessels.evidence import Evidence
from interslice_app.display import number_format
from interslice_app.gui import theme

_BACKGROUND_COLOUR = "#ffe9a8"
_BARS = 64
_BAR_COLOUR = "#46536a"
_LABEL_HEIGHT = 16
_DECADES = 5


class MixturePlot(QWidget):
    """Plots the intensities on a log scale, so that the user can judge the fit."""

    def __init__(self) -> None:
        super().__init__()
        self._evidence: Evidence | None = None
        self._colour = ""
        self.setFixedHeight(104)
        self.setToolTip(
            "How many voxels have each intensity, on a log scale. The lines are the fitted "
            "mixture: the background is pale, and the vessels have their own colour."
        )

    def set_evidence(self, evidence: Evidence | None, colour: str) -> None:
        if (evidence, colour) != (self._evidence, self._colour):
            self._evidence, self._colour = evidence, colour
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), self.height() - _LABEL_HEIGHT, QColor("#11151c"))
            if self._evidence:
                self._paint(painter, self._evidence)

    def _paint(self, painter: QPainter, evidence: Evidence) -> None:
        mixture, width, height = evidence.mixture, self.width(), self.height() - _LABEL_HEIGHT
        values, order = mixture.histogram.centres, 1 if evidence.unit > 0 else -1
        bars = mixture.histogram.fractions[::order].reshape(_BARS, -1).mean(axis=1)
        maxwell, gaussian, uniform = mixture.densities(values[::order]) * mixture.histogram.step

        def compute_heights(fractions: Float64Array) -> list[float]:
            decades = np.log10(np.maximum(fractions, 1e-30) / bars.max())
            return list((height * np.minimum(0.08 - 0.92 * decades / _DECADES, 2)).tolist())

        painter.setClipRect(0, 0, width, height)
        for index, top in enumerate(compute_heights(bars)):
            painter.fillRect(
                QRectF(index * width / _BARS, top, width / _BARS, height), QColor(_BAR_COLOUR)
            )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        across = np.linspace(0, width, len(values)).tolist()
        for fractions, colour in (maxwell + gaussian, _BACKGROUND_COLOUR), (uniform, self._colour):
            painter.setPen(QPen(QColor(colour), 2))
            painter.drawPolyline(
                QPolygonF(map(QPointF, across[::4], compute_heights(fractions)[::4]))
            )
        painter.setClipping(False)
        painter.setPen(QColor(theme.QUIET))
        low, high = sorted(evidence.zero + evidence.unit * values[[0, -1]])
        terms = zip(("Maxwell", "Gaussian"), mixture.weights, strict=False)
        name = " + ".join(term for term, weight in terms if weight)
        foot, flag = QRectF(0, height, width, _LABEL_HEIGHT), Qt.AlignmentFlag
        painter.drawText(foot, flag.AlignLeft, number_format.format_in_span(low, high - low))
        painter.drawText(foot, flag.AlignRight, number_format.format_in_span(high, high - low))
        side = flag.AlignRight if bars.argmax() < 0.6 * _BARS else flag.AlignLeft
        painter.setPen(QColor(_BACKGROUND_COLOUR))
        painter.drawText(QRectF(4, 2, width - 8, height), side, name)
        painter.setPen(QColor(self._colour))
        painter.drawText(QRectF(4, _LABEL_HEIGHT + 1, width - 8, height), side, "Vessels")
