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

# Rows of value, then red, green, blue and opacity per hundredth of the volume's diagonal. Both are
# faint, so that structures show through. CT is in Hounsfield units; the other spans the window.
CT_RENDERING = (
    (-400, 0.55, 0.42, 0.36, 0.0),
    (-120, 0.62, 0.50, 0.44, 0.006),
    (150, 0.62, 0.45, 0.40, 0.006),
    (260, 0.85, 0.72, 0.60, 0.16),
    (700, 1.00, 0.97, 0.90, 0.45),
)
PLAIN_RENDERING = (
    (0.12, 0.35, 0.38, 0.45, 0.0),
    (0.55, 0.68, 0.70, 0.74, 0.02),
    (1.00, 1.00, 0.98, 0.94, 0.10),
)

# The same, from the background of a maximum-intensity projection to its brightest.
MIP_RENDERING = ((0.0, 0.6, 0.6, 0.6, 0.0), (1.0, 1.0, 1.0, 1.0, 0.9))
