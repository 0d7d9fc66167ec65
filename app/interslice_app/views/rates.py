"""How fast the mouse zooms, the same in every view."""

WHEEL_NOTCH = 120
ZOOM_PER_PIXEL = 1.008
ZOOM_PER_NOTCH = 1.2
