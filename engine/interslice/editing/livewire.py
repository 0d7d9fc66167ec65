"""Live wire: the cheapest way between two points of a slice, where edges are cheap."""

import math
from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.graph import route_through_array

from interslice._typing import Float32Array, Float64Array, Point

_BLUR = 1  # Pixels.
_LEAST_ROOM, _ROOM_SHARE = 6, 0.5
_LONGEST_SIDE = 128  # A longer leg is found on a coarser grid, so that it keeps up with the mouse.
_FLOOR = 0.3  # The pull of no edge at all, where a perfect one adds 1.
_LEVEL_SPREAD = 0.7  # Of the clicked edges' gradient.
_SNAP_SPREAD = 0.4  # Of the reach.


class LiveWire:
    """`shades` is the slice as it is shown, from 0 to 1. Points are (x, y).

    The way runs along the corners between pixels, which is where a sharp edge lies.
    """

    def __init__(self, shades: Float32Array) -> None:
        self._shades = shades
        self._snapped: dict[tuple[Point, float], Point] = {}
        self._legs: dict[tuple[Point, Point], Float64Array] = {}

    def snapped(self, point: Point, reach: float) -> Point:
        """The nearest strong edge within about `reach` pixels."""
        if (point, reach) not in self._snapped:
            self._snapped[point, reach] = self._snap(point, reach)
        return self._snapped[point, reach]

    def _snap(self, point: Point, reach: float) -> Point:
        edges, levels, places = self._around(np.array([point]), reach + 2)
        down, across = np.abs(np.gradient(levels))
        crests = [ndimage.maximum_filter1d(edges, 3, axis) for axis in (0, 1)]
        edges = edges * (edges == np.where(down > across, *crests))
        away = np.linalg.norm(places - point, axis=-1) / max(reach, 1)
        pull = edges * np.exp(-0.5 * (away / _SNAP_SPREAD) ** 2) * (away <= 1)
        x, y = places.reshape(-1, 2)[pull.argmax()].tolist() if pull.any() else point
        return x, y

    def through(self, points: list[Point], closed: bool) -> Float64Array:
        pairs = list(pairwise([*points, points[0]] if closed else points))
        self._legs = {pair: self._leg(*pair) for pair in pairs}
        return np.vstack([points[:1], *(self._legs[pair] for pair in pairs)])

    def _leg(self, start: Point, end: Point) -> Float64Array:
        if (start, end) in self._legs:
            return self._legs[start, end]
        ends, length = np.array([start, end]), math.dist(start, end)
        edges, levels, places = self._around(ends, _LEAST_ROOM + _ROOM_SHARE * length)
        first, last = (
            np.unravel_index(np.linalg.norm(places - each, axis=-1).argmin(), edges.shape)
            for each in ends
        )
        # Only an edge like those that were clicked is cheap, or a rib would draw the wire away.
        strength = max((edges[first] + edges[last]) / 2, edges.max() / 10, 1e-6)
        along = (places - start) @ (ends[1] - ends[0]) / max(length**2, 1e-9)
        unlike = (levels - np.interp(along, (0, 1), (levels[first], levels[last]))) / strength
        pull = np.minimum(edges / strength, 1) / (1 + (unlike / _LEVEL_SPREAD) ** 2)
        route, _ = route_through_array(1 / (_FLOOR + pull), first, last)
        return np.vstack([places[tuple(np.array(route)[1:-1].T)], end])

    def _around(
        self, points: Float64Array, room: float
    ) -> tuple[Float32Array, Float32Array, Float64Array]:
        """The gradient, the shade and the (x, y) of each corner near some points."""
        size = np.array(self._shades.shape[::-1])
        low = np.clip(np.floor(points.min(axis=0) - room), 0, size - 1).astype(int)
        high = np.clip(np.ceil(points.max(axis=0) + room) + 1, low + 1, size).astype(int)
        step = math.ceil((high - low).max() / _LONGEST_SIDE)
        part = self._shades[low[1] : high[1], low[0] : high[0]]
        part = np.pad(part, [(step, step + -count % step) for count in part.shape], "edge")
        part = part.reshape(len(part) // step, step, -1, step).mean(axis=(1, 3))
        part = ndimage.gaussian_filter(part, _BLUR, mode="nearest")
        a, b, c, d = part[:-1, :-1], part[:-1, 1:], part[1:, :-1], part[1:, 1:]
        places = low - 0.5 + step * np.moveaxis(np.indices(a.shape)[::-1], 0, -1)
        return np.hypot(d - a, c - b), np.mean([a, b, c, d], axis=0), places
