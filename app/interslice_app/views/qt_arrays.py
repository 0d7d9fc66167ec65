"""Hands whole arrays to Qt, since a Python object for each point would cost more than painting."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PyQt6 import sip
from PyQt6.QtCore import QLineF
from PyQt6.QtGui import QImage, QPolygonF

from interslice._typing import Float64Array


def wrap_as_image(pixels: NDArray[Any], width: int, height: int, kind: QImage.Format) -> QImage:
    """Return an image that shares the memory of `pixels`, and is valid only as long as they are."""
    memory: Any = pixels.data
    return QImage(memory, width, height, kind)


def to_polygon(points: Float64Array) -> QPolygonF:
    polygon = QPolygonF()
    polygon.resize(len(points))
    if address := polygon.data():
        _copy_into(address.asarray(points.nbytes), points)
    return polygon


def to_lines(ends: Float64Array) -> "sip.array[QLineF]":
    """Convert each two points into a line."""
    lines: sip.array[QLineF] = sip.array(QLineF, len(ends) // 2)  # type: ignore[call-arg]
    _copy_into(lines, ends)
    return lines


def _copy_into(memory: Any, values: Float64Array) -> None:
    np.frombuffer(memory)[:] = values.ravel()
