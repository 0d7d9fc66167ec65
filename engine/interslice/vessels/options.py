"""The options of vessel segmentation."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from interslice._typing import Voxel
from interslice.errors import InputError, check_choice, check_number
from interslice.vessels.parameters import VesselParameters
from interslice_kernels.prior import Prior

DEFAULT_SENSITIVITY = 0.5
PRIOR_LIMITS = {"sigma_g": (0.3, 10), "sigma_h": (0.02, 10), "beta1": (0, 100), "beta2": (0, 100)}
"""The lowest and the highest value that the user may give each field of the prior."""


class Preset(StrEnum):
    """The method: our own, or Wong and Chung's as their paper gives it."""

    DEFAULT = "default"
    PUBLISHED = "published"


class Tensor(StrEnum):
    """How the local orientation is estimated: by the structure tensor, or quadrature filters."""

    GRADIENT = "gradient"
    QUADRATURE = "quadrature"


class MixtureKind(StrEnum):
    """The model of the intensities: a Gaussian and a uniform (GU), or a Maxwell too (MGU)."""

    AUTO = "auto"
    GU = "gu"
    MGU = "mgu"


@dataclass(frozen=True)
class VesselOptions:
    """The options that a search for vessels depends on. `segment_vessels` describes each.

    The sensitivity is not among them, because it can change without a new search. `parameters` is
    not offered to the user, and is there so that they can be fitted again. `seeds` are
    voxels that the user says are vessel, so they are in the result.
    """

    preset: Preset = Preset.DEFAULT
    tensor: Tensor | None = None
    mixture: MixtureKind = MixtureKind.AUTO
    prior: Prior = Prior()  # noqa: RUF009 (it is frozen)
    dark: bool = False
    intensity_range: tuple[float, float] | None = None
    seeds: tuple[Voxel, ...] = ()
    parameters: VesselParameters = field(default=VesselParameters(), repr=False)

    @staticmethod
    def from_arguments(
        preset: object,
        tensor: object,
        mixture: object,
        dark: object,
        intensity_range: Any,
        **prior: object,
    ) -> "VesselOptions":
        """Make the options from a user's arguments, or raise `InputError` for one that is wrong."""
        if not isinstance(dark, bool | np.bool_):
            raise InputError(f"dark must be true or false, not {dark!r:.40}.")
        return VesselOptions(
            check_choice("preset", preset, Preset),
            None if tensor is None else check_choice("tensor", tensor, Tensor),
            check_choice("mixture", mixture, MixtureKind),
            Prior(**{name: check_number(name, prior[name], *PRIOR_LIMITS[name]) for name in prior}),
            bool(dark),
            None if intensity_range is None else _check_range(intensity_range),
        )

    @property
    def has_hint(self) -> bool:
        """Whether the options say that the vessels are something other than what is brightest."""
        return self.dark or self.intensity_range is not None or bool(self.seeds)

    @property
    def effective_tensor(self) -> Tensor:
        """The tensor that was asked for, or else the preset's own."""
        default = Tensor.QUADRATURE if self.preset is Preset.PUBLISHED else Tensor.GRADIENT
        return self.tensor or default


def _check_range(given: Any) -> tuple[float, float]:
    if np.iterable(given) and len(ends := list(given)) == 2:
        low, high = (check_number("Each end of the range", end, -np.inf, np.inf) for end in ends)
        if low < high:
            return low, high
    raise InputError(f"The range must be a low value and a higher one, not {given!r:.60}.")
