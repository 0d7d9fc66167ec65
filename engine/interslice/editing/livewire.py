"""The live wire, or intelligent scissors: the cheapest path between points, along image edges."""

import math
from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.graph import route_through_array

from interslice._typing import Float32Array, Float64Array, Point
from interslice.image.box import Box

_BLUR_SIGMA = 1  # In pixels.
# A leg is sought within its bounding box, padded by these pixels and this fraction of its length.
_MIN_PADDING, _PADDING_FRACTION = 6, 0.5
_MAX_SIDE = 128  # A longer leg is found on a coarser grid, so that it keeps up with the mouse.
_BASE_ATTRACTION = 0.3  # That of a place with no edge at all. A perfect edge adds 1.
_LEVEL_SCALE = 0.7  # The change of grey level that halves attraction, in clicked edges' gradients.
_SNAP_SIGMA = 0.4  # As a fraction of the snapping radius.


class LiveWire:
    """Finds paths along the edges of one slice, and remembers them while the mouse moves.

    `pixels` is the slice as it is shown, from 0 to 1. Points are (x, y). A path runs through the
    corners between pixels, which is where a sharp edge lies. A leg is the part between two clicks.
    """

    def __init__(self, pixels: Float32Array) -> None:
        self._pixels = pixels
        self._snapped: dict[tuple[Point, float], Point] = {}
        self._legs: dict[tuple[Point, Point], Float64Array] = {}

    def snap(self, point: Point, radius: float) -> Point:
        """Return the nearest strong edge within about `radius` pixels, or else the point itself."""
        if (point, radius) not in self._snapped:
            self._snapped[point, radius] = self._find_edge_near(point, radius)
        return self._snapped[point, radius]

    def through(self, points: list[Point], closed: bool) -> Float64Array:
        """Return the path through the points in order and, if `closed`, back to the first."""
        pairs = list(pairwise([*points, points[0]] if closed else points))
        self._legs = {pair: self._find_leg(*pair) for pair in pairs}
        return np.vstack([points[:1], *(self._legs[pair] for pair in pairs)])

    def _find_edge_near(self, point: Point, radius: float) -> Point:
        edges, levels, corners = self._sample_corners(np.array([point]), radius + 2)
        # Non-maximum suppression leaves only the crest of each edge.
        down, across = np.abs(np.gradient(levels))
        crests = [ndimage.maximum_filter1d(edges, 3, axis) for axis in (0, 1)]
        edges = edges * (edges == np.where(down > across, *crests))
        distances = np.linalg.norm(corners - point, axis=-1) / max(radius, 1)
        attraction = edges * np.exp(-0.5 * (distances / _SNAP_SIGMA) ** 2) * (distances <= 1)
        x, y = corners.reshape(-1, 2)[attraction.argmax()].tolist() if attraction.any() else point
        return x, y

    def _find_leg(self, start: Point, end: Point) -> Float64Array:
        """Return the path between two points, with `end` and without `start`."""
        if (start, end) in self._legs:
            return self._legs[start, end]
        ends, length = np.array([start, end]), math.dist(start, end)
        padding = _MIN_PADDING + _PADDING_FRACTION * length
        edges, levels, corners = self._sample_corners(ends, padding)
        first, last = (
            np.unravel_index(np.linalg.norm(corners - point, axis=-1).argmin(), edges.shape)
            for point in ends
        )
        # Only an edge like those that were clicked is cheap, or a rib would draw the wire away.
        strength = max((edges[first] + edges[last]) / 2, edges.max() / 10, 1e-6)
        along = (corners - start) @ (ends[1] - ends[0]) / max(length**2, 1e-9)
        mismatch = (levels - np.interp(along, (0, 1), (levels[first], levels[last]))) / strength
        attraction = np.minimum(edges / strength, 1) / (1 + (mismatch / _LEVEL_SCALE) ** 2)
        route, _ = route_through_array(1 / (_BASE_ATTRACTION + attraction), first, last)
        return np.vstack([corners[tuple(np.array(route)[1:-1].T)], end])

    def _sample_corners(
        self, points: Float64Array, padding: float
    ) -> tuple[Float32Array, Float32Array, Float64Array]:
        """Return the gradient, the grey level and the (x, y) of each pixel corner nearby."""
        size = np.array(self._pixels.shape[::-1])
        low = np.clip(np.floor(points.min(axis=0) - padding), 0, size - 1).astype(int)
        high = np.clip(np.ceil(points.max(axis=0) + padding) + 1, low + 1, size).astype(int)
        step = math.ceil((high - low).max() / _MAX_SIDE)
        roi = self._pixels[Box.between(low[::-1], high[::-1])]
        roi = np.pad(roi, [(step, step + -count % step) for count in roi.shape], "edge")
        roi = roi.reshape(len(roi) // step, step, -1, step).mean(axis=(1, 3))
        roi = ndimage.gaussian_filter(roi, _BLUR_SIGMA, mode="nearest")
        a, b, c, d = roi[:-1, :-1], roi[:-1, 1:], roi[1:, :-1], roi[1:, 1:]
        corners = low - 0.5 + step * np.moveaxis(np.indices(a.shape)[::-1], 0, -1)
        return np.hypot(d - a, c - b), np.mean([a, b, c, d], axis=0), corners
