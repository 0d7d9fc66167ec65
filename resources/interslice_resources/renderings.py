"""Presets for the volume rendering of the scan in the 3D view."""

from enum import Enum, auto
from typing import NamedTuple


class Scale(Enum):
    """The unit of a preset's values. All but Hounsfield units run from 0 to 1."""

    HOUNSFIELD = auto()
    WINDOW = auto()  # From black to white in the slice views.
    BRIGHTEST = auto()  # Over a range that ends at the scan's brightest voxels.
    PROJECTION = auto()  # Over the range of the maximum intensity projection.


class Preset(NamedTuple):
    """A transfer function from the scan's values to colour and opacity.

    Each row has a value, then red, green and blue, and then the opacity of a layer that is as thick
    as a hundredth of the volume's diagonal.
    """

    scale: Scale
    is_shaded: bool
    rows: tuple[tuple[float, float, float, float, float], ...]


# The two see-through presets are faint, so that structures show through.
CT_OUTLINE, PLAIN_OUTLINE, PROJECTION = "CT, see-through", "MR, see-through", "Maximum intensity"
RENDERINGS = {
    CT_OUTLINE: Preset(
        Scale.HOUNSFIELD,
        False,
        (
            (-400, 0.55, 0.42, 0.36, 0.0),
            (-120, 0.62, 0.50, 0.44, 0.006),
            (150, 0.62, 0.45, 0.40, 0.006),
            (260, 0.85, 0.72, 0.60, 0.16),
            (700, 1.00, 0.97, 0.90, 0.45),
        ),
    ),
    "CT bone": Preset(
        Scale.HOUNSFIELD,
        True,
        ((170, 0.75, 0.60, 0.45, 0.0), (330, 0.93, 0.86, 0.74, 0.85), (900, 1.0, 1.0, 0.95, 1.0)),
    ),
    "CT skin": Preset(
        Scale.HOUNSFIELD,
        True,
        ((-600, 0.80, 0.56, 0.44, 0.0), (-250, 0.90, 0.68, 0.56, 0.9), (400, 1.0, 0.9, 0.8, 1.0)),
    ),
    "CT lungs": Preset(
        Scale.HOUNSFIELD,
        False,
        (
            (-950, 0.25, 0.45, 0.75, 0.0),
            (-820, 0.35, 0.60, 0.90, 0.05),
            (-550, 0.85, 0.90, 1.00, 0.08),
            (-400, 0.85, 0.90, 1.00, 0.0),
        ),
    ),
    "CT angiogram": Preset(
        Scale.HOUNSFIELD,
        True,
        (
            (130, 0.55, 0.08, 0.06, 0.0),
            (230, 0.88, 0.22, 0.16, 0.75),
            (400, 0.96, 0.72, 0.52, 0.9),
            (700, 1.00, 1.00, 0.95, 1.0),
        ),
    ),
    PLAIN_OUTLINE: Preset(
        Scale.WINDOW,
        False,
        (
            (0.12, 0.35, 0.38, 0.45, 0.0),
            (0.55, 0.68, 0.70, 0.74, 0.02),
            (1.0, 1.0, 0.98, 0.94, 0.1),
        ),
    ),
    "MR tissue": Preset(
        Scale.WINDOW,
        True,
        ((0.12, 0.45, 0.28, 0.20, 0.0), (0.35, 0.80, 0.62, 0.50, 0.7), (1.0, 1.0, 0.97, 0.9, 1.0)),
    ),
    "MR angiogram": Preset(
        Scale.BRIGHTEST,
        True,
        ((0.3, 0.60, 0.08, 0.06, 0.0), (0.55, 0.90, 0.28, 0.20, 0.8), (1.0, 1.0, 0.75, 0.55, 1.0)),
    ),
    PROJECTION: Preset(Scale.PROJECTION, False, ((0, 0.6, 0.6, 0.6, 0), (1, 1.0, 1.0, 1.0, 0.9))),
}
