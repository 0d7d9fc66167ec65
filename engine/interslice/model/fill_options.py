"""How a structure is filled."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from interslice.curves.spline import Kind
from interslice.errors import check_choice, check_number
from interslice_kernels.costs import Transition
from interslice_kernels.runtime import MAX_RADIUS


class Method(StrEnum):
    REGIONS = "regions"
    PATHS = "paths"
    SHAPE = "shape"


LIMITS = {"k_d": (0.1, 20), "k_g": (0.01, 10), "search_width": (1, MAX_RADIUS)}

_REGION_TRANSITION = Transition(k_d=1.5, k_g=0.1, radius=1)
_PATH_TRANSITION = Transition(k_d=0.5, k_g=0.1, radius=2)


@dataclass(frozen=True)
class FillOptions:
    """None stands for the default, which follows from what was drawn."""

    method: Method | None = None
    k_d: float | None = None
    k_g: float | None = None
    search_width: int | None = None

    def __post_init__(self) -> None:
        if self.method is not None:
            object.__setattr__(self, "method", check_choice("method", self.method, Method))
        for name, (low, high) in LIMITS.items():
            if (value := getattr(self, name)) is not None:
                check_number(name, value, low, high, whole=name == "search_width")

    @property
    def given(self) -> dict[str, Any]:
        """The fields that are not left to their defaults."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def method_for(self, kind: Kind) -> Method:
        if kind is Kind.REGION:
            return self.method or Method.REGIONS
        return Method.SHAPE if self.method is Method.SHAPE else Method.PATHS

    def transition(self, method: Method) -> Transition:
        usual = _PATH_TRANSITION if method is Method.PATHS else _REGION_TRANSITION
        radius = int(self.search_width or usual.radius)
        return Transition(float(self.k_d or usual.k_d), float(self.k_g or usual.k_g), radius)
