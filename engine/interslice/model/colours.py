"""The colours of structures that bring none of their own."""

import colorsys
from collections.abc import Iterable

_DISTINCT = 1 / 8  # Of the colour circle.
# Cool colours come first, so that the first structures stand out from the heat map.
_COLOURS = (
    *("#3ddc97", "#4cb8ff", "#ff7eb6", "#c9e265", "#b28dff"),
    *("#45e0e0", "#ff8f6b", "#f2d16b", "#8fa8ff", "#e57bf0"),
)


def default_colour(label: int) -> str:
    return _COLOURS[(label - 1) % len(_COLOURS)]


def distinct_colour(label: int, others: Iterable[str]) -> str:
    """The label's own colour, unless another structure's has much the same hue."""
    hues = list(map(_hue, others))

    def clearance(colour: str) -> float:
        return min((abs((_hue(colour) - hue + 0.5) % 1 - 0.5) for hue in hues), default=1)

    own = default_colour(label)
    return own if clearance(own) > _DISTINCT else max(own, *_COLOURS, key=clearance)


def _hue(colour: str) -> float:
    return colorsys.rgb_to_hsv(*bytes.fromhex(colour[1:]))[0]
