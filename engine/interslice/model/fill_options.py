"""The options that say how a structure is filled."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from interslice.curves.spline import Kind
from interslice.errors import check_choice, check_number


class Method(StrEnum):
    """How the slices between two keys are filled. It compares equal to its name.

    "regions" follows the image inside and outside closed curves, "paths" follows the most probable
    path from each point of a curve, and "shape" ignores the image.

    Examples
    --------
    >>> import interslice
    >>> [str(method) for method in interslice.Method]
    ['regions', 'paths', 'shape']
    """

    REGIONS = "regions"
    PATHS = "paths"
    SHAPE = "shape"


MAX_SEARCH_WIDTH = 16  # In pixels. The kernels cannot look further than this.
OPTION_LIMITS = {"k_d": (0.1, 20), "k_g": (0.01, 10), "search_width": (1, MAX_SEARCH_WIDTH)}
"""The lowest and the highest value of each numeric option."""


@dataclass(frozen=True)
class FillOptions:
    """The method that fills a structure, and its options, which docs/command-line.md describes.

    None stands for the default, which follows from what was drawn. The names of the fields are
    also the keys in curve files and projects.
    """

    method: Method | None = None
    k_d: float | None = None
    k_g: float | None = None
    search_width: int | None = None

    def __post_init__(self) -> None:
        if self.method is not None:
            object.__setattr__(self, "method", check_choice("method", self.method, Method))
        for name, (low, high) in OPTION_LIMITS.items():
            if (value := getattr(self, name)) is not None:
                check_number(name, value, low, high, whole=name == "search_width")

    @property
    def explicit_values(self) -> dict[str, Any]:
        """The fields that are not left to their defaults."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def method_for(self, kind: Kind) -> Method:
        """Return the method that fills this kind of structure. Lines cannot use regions."""
        if kind is Kind.REGION:
            return self.method or Method.REGIONS
        return Method.SHAPE if self.method is Method.SHAPE else Method.PATHS
