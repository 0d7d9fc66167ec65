"""The windows for CT, and the colour maps of the cost field and of doubt."""

# Each window has a level and a width, in Hounsfield units.
CT_WINDOWS = {
    "Soft tissue": (40, 400),
    "Lung": (-600, 1500),
    "Liver": (70, 170),
    "Bone": (400, 1800),
    "Brain": (40, 80),
    "Angiogram": (250, 700),
}

# Each row has a value of the cost field's heat map, which is 0 on the predicted outline, and then
# red, green, blue and opacity from 0 to 255.
HEAT_COLOUR_MAP = (
    (-0.8, 60, 20, 130, 0),
    (-0.35, 120, 30, 150, 70),
    (0.0, 215, 50, 80, 105),
    (0.55, 250, 130, 35, 105),
    (1.0, 255, 225, 100, 115),
)

# Each row has a doubt, and then red, green and blue from 0 to 255.
DOUBT_COLOUR_MAP = ((0.02, 92, 112, 140), (0.1, 240, 190, 80), (0.25, 255, 90, 90))
