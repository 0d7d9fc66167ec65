"""The ways to arrange the four panes. The welcome page's menus name them."""

from enum import StrEnum


class Layout(StrEnum):
    """How many panes are shown, and whether one is large. The values are saved as preferences."""

    ONE = "one"
    ONE_PLUS_THREE = "one_plus_three"
    FOUR = "four"
