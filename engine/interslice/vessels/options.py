"""What a search for vessels can be told."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from interslice.errors import InputError, check_choice, check_number
from interslice_kernels.prior import Prior

DEFAULT_SENSITIVITY = 0.5
PRIOR_LIMITS = {"sigma_g": (0.3, 10), "sigma_h": (0.02, 10), "beta1": (0, 100), "beta2": (0, 100)}


class Preset(StrEnum):
    DEFAULT = "default"
    PUBLISHED = "published"


class Tensor(StrEnum):
    GRADIENT = "gradient"
    QUADRATURE = "quadrature"


class MixtureKind(StrEnum):
    AUTO = "auto"
    GU = "gu"
    MGU = "mgu"


@dataclass(frozen=True)
class VesselOptions:
    """All but the sensitivity, which can change without starting over."""

    preset: Preset = Preset.DEFAULT
    tensor: Tensor | None = None
    mixture: MixtureKind = MixtureKind.AUTO
    prior: Prior = Prior()  # noqa: RUF009 (it is frozen)
    dark: bool = False
    intensity_range: tuple[float, float] | None = None

    @staticmethod
    def checked(
        preset: object,
        tensor: object,
        mixture: object,
        dark: object,
        intensity_range: Any,
        **prior: object,
    ) -> "VesselOptions":
        if not isinstance(dark, bool | np.bool_):
            raise InputError(f"dark must be true or false, not {dark!r:.40}.")
        return VesselOptions(
            check_choice("preset", preset, Preset),
            None if tensor is None else check_choice("tensor", tensor, Tensor),
            check_choice("mixture", mixture, MixtureKind),
            Prior(**{n: check_number(n, value, *PRIOR_LIMITS[n]) for n, value in prior.items()}),
            bool(dark),
            None if intensity_range is None else _checked_range(intensity_range),
        )

    @property
    def names_its_vessels(self) -> bool:
        """Whether they are something other than what is brightest."""
        return self.dark or self.intensity_range is not None

    @property
    def tensor_used(self) -> Tensor:
        usual = Tensor.QUADRATURE if self.preset is Preset.PUBLISHED else Tensor.GRADIENT
        return self.tensor or usual


def _checked_range(given: Any) -> tuple[float, float]:
    if np.iterable(given) and len(ends := list(given)) == 2:
        low, high = (check_number("Each end of the range", end, -np.inf, np.inf) for end in ends)
        if low < high:
            return low, high
    raise InputError(f"The range must be a low value and a higher one, not {given!r:.60}.")
