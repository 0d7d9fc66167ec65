"""Presets and colours."""

# Level and width in Hounsfield units.
CT_WINDOWS = {
    "Soft tissue": (40, 400),
    "Lung": (-600, 1500),
    "Liver": (70, 170),
    "Bone": (400, 1800),
    "Brain": (40, 80),
    "Angiogram": (250, 700),
}

# Rows of heat (0 on the predicted outline), then red, green, blue and opacity.
HEAT = (
    (-0.8, 60, 20, 130, 0),
    (-0.35, 120, 30, 150, 70),
    (0.0, 215, 50, 80, 105),
    (0.55, 250, 130, 35, 105),
    (1.0, 255, 225, 100, 115),
)

# Rows of doubt, then red, green and blue.
DOUBT = ((0.02, 92, 112, 140), (0.1, 240, 190, 80), (0.25, 255, 90, 90))
