"""Hands whole arrays to Qt, since a Python object for each point would cost more than painting."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PyQt6 import sip
from PyQt6.QtCore import QLineF
from PyQt6.QtGui import QImage, QPolygonF

from interslice._typing import Float64Array


def borrowed_image(pixels: NDArray[Any], width: int, height: int, kind: QImage.Format) -> QImage:
    """It is valid for as long as `pixels` is."""
    memory: Any = pixels.data
    return QImage(memory, width, height, kind)


def polygon_of(points: Float64Array) -> QPolygonF:
    polygon = QPolygonF()
    polygon.resize(len(points))
    if address := polygon.data():
        _fill(address.asarray(points.nbytes), points)
    return polygon


def lines_of(ends: Float64Array) -> "sip.array[QLineF]":
    """Each two points are a line."""
    lines: sip.array[QLineF] = sip.array(QLineF, len(ends) // 2)  # type: ignore[call-arg]
    _fill(lines, ends)
    return lines


def _fill(memory: Any, values: Float64Array) -> None:
    np.frombuffer(memory)[:] = values.ravel()
