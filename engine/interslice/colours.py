"""The colours of structures that bring none of their own."""

# Cool colours come first, so that the first structures stand out from the heat map.
_COLOURS = (
    *("#3ddc97", "#4cb8ff", "#ff7eb6", "#c9e265", "#b28dff"),
    *("#45e0e0", "#ff8f6b", "#f2d16b", "#8fa8ff", "#e57bf0"),
)


def colour_of(label: int) -> str:
    return _COLOURS[(label - 1) % len(_COLOURS)]
