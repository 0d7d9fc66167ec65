"""Mixture models of intensity, fitted by expectation maximisation (EM)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice.vessels.options import MixtureKind
from interslice.vessels.parameters import MixtureParameters

SIGMA_QUANTILES = 0.16, 0.5, 0.84
"""The quantiles of a Gaussian at its mean and at one standard deviation to either side."""

_TINY = 1e-300  # It keeps logarithms and quotients finite.


@dataclass(frozen=True, eq=False)
class Histogram:
    """The centres of equal bins, and the fraction of the values that falls in each."""

    centres: Float64Array
    fractions: Float64Array

    @staticmethod
    def from_values(values: NDArray[Any], bins: int) -> "Histogram":
        counts, edges = np.histogram(values.astype(float), bins)
        return Histogram((edges[1:] + edges[:-1]) / 2, counts / counts.sum())

    @property
    def step(self) -> float:
        """The width of a bin."""
        return float(self.centres[1] - self.centres[0])

    def quantile(self, fraction: float) -> float:
        return float(self.centres[np.searchsorted(self.fractions.cumsum(), fraction)])


@dataclass(frozen=True, eq=False)
class Mixture:
    """A model of a histogram: a Maxwell and a Gaussian for the background, a uniform for vessels.

    `weights` are those of the three components, in that order. The Maxwell starts at 0 and has the
    `scale`, and the Gaussian has the `mean` and `sigma`. A component of weight 0 is not in use.
    """

    histogram: Histogram
    weights: Float64Array
    scale: float
    mean: float
    sigma: float

    @property
    def is_speed_image(self) -> bool:
        """Whether the background is mostly the magnitude of noise, as in phase contrast."""
        return bool(self.weights[0] > self.weights[1])

    @property
    def vessel_weight(self) -> float:
        return float(self.weights[2])

    def densities(self, values: Float64Array) -> Float64Array:
        """Return the weighted density at these values, with a row for each component."""
        speeds, scores = np.maximum(values, 0) / self.scale, (values - self.mean) / self.sigma
        maxwell = math.sqrt(2 / math.pi) * speeds**2 * np.exp(-(speeds**2) / 2) / self.scale
        gaussian = np.exp(-(scores**2) / 2) / (math.sqrt(2 * math.pi) * self.sigma)
        uniform = np.full_like(values, 1 / (len(self.histogram.centres) * self.histogram.step))
        return np.array(self.weights[:, None] * [maxwell, gaussian, uniform])

    @cached_property
    def log_likelihood(self) -> float:
        """The mean log likelihood of the histogram's values, in nats."""
        return float(
            self.histogram.fractions @ np.log(self.densities(self.histogram.centres).sum(0))
        )

    @cached_property
    def background(self) -> tuple[float, float]:
        """The mean and the standard deviation of all but the vessels."""
        weights = self.weights[:2] / self.weights[:2].sum()
        mean = weights @ [self.scale * math.sqrt(8 / math.pi), self.mean]
        mean_square = weights @ [3 * self.scale**2, self.mean**2 + self.sigma**2]
        return float(mean), math.sqrt(max(mean_square - mean**2, self.histogram.step**2))

    def costs(self, scores: Float64Array) -> Float64Array:
        """Return ln(background density / vessel density) at ascending scores.

        A score counts standard deviations above the background's mean. The cost is kept from
        rising with the score, or else dark outliers would be vessels.
        """
        mean, deviation = self.background
        maxwell, gaussian, uniform = self.densities(mean + deviation * scores)
        costs = np.log((maxwell + gaussian + _TINY) / uniform)
        return np.maximum.accumulate(costs[::-1])[::-1]


def fit_mixture(histogram: Histogram, kind: MixtureKind, parameters: MixtureParameters) -> Mixture:
    """Fit a mixture of this kind. The automatic choice has a Maxwell only if that fits better."""
    if kind is MixtureKind.GU:
        return _fit_gu(histogram, parameters)
    if kind is MixtureKind.MGU:
        return _fit_mgu(histogram, parameters)
    gu, mgu = _fit_gu(histogram, parameters), _fit_mgu(histogram, parameters)
    # A Maxwell whose mode lies above the Gaussian has been fitted to the vessels.
    is_background = mgu.is_speed_image or mgu.scale * math.sqrt(2) < mgu.mean
    is_better = mgu.log_likelihood > gu.log_likelihood + parameters.min_maxwell_gain
    return mgu if is_background and is_better else gu


def fit_single_background(histogram: Histogram, parameters: MixtureParameters) -> Mixture:
    """Fit a mixture whose background is a Gaussian or a Maxwell, whichever fits better.

    This is for a background that has been made even, where a second component would take vessels.
    """
    mixtures = _fit_gu(histogram, parameters), _fit_with_maxwell(histogram, 0, parameters)
    return max(mixtures, key=lambda mixture: mixture.log_likelihood)


def _fit_gu(histogram: Histogram, parameters: MixtureParameters) -> Mixture:
    """Fit a Gaussian and a uniform."""
    low, mean = map(histogram.quantile, SIGMA_QUANTILES[:2])
    sigma = max(mean - low, histogram.step)
    weights = np.array([0, 1 - parameters.initial_vessels, parameters.initial_vessels])
    return _run_em(Mixture(histogram, weights, sigma, mean, sigma), parameters)


def _fit_mgu(histogram: Histogram, parameters: MixtureParameters) -> Mixture:
    """Fit a Maxwell, a Gaussian and a uniform. The Gaussian goes if it swallows the vessels."""
    mixture = _fit_with_maxwell(histogram, parameters.initial_gaussian, parameters)
    if mixture.weights[1] >= parameters.min_gaussian:
        return mixture
    return _fit_with_maxwell(histogram, 0, parameters)


def _fit_with_maxwell(
    histogram: Histogram, gaussian_weight: float, parameters: MixtureParameters
) -> Mixture:
    """Fit all three components, from this first weight for the Gaussian. A weight of 0 stays 0."""
    smoothed = np.convolve(histogram.fractions, np.hanning(parameters.mode_window), "same")
    mode = max(float(histogram.centres[smoothed.argmax()]), histogram.step)
    scale, vessel_weight = mode / math.sqrt(2), parameters.initial_vessels_with_maxwell
    weights = np.array([1 - vessel_weight - gaussian_weight, gaussian_weight, vessel_weight])
    start = Mixture(histogram, weights, scale, parameters.initial_gaussian_mean * mode, scale)
    return _run_em(start, parameters)


def _run_em(mixture: Mixture, parameters: MixtureParameters) -> Mixture:
    for _ in range(parameters.max_iterations):
        previous, mixture = mixture, _step_em(mixture, parameters.min_vessels)
        if mixture.log_likelihood - previous.log_likelihood < parameters.tolerance:
            break
    return mixture


def _step_em(mixture: Mixture, min_vessel_weight: float) -> Mixture:
    """Return the mixture after one step of EM. No component becomes narrower than a bin."""
    histogram, values = mixture.histogram, mixture.histogram.centres
    densities = mixture.densities(values)
    responsibilities = densities * (histogram.fractions / densities.sum(axis=0))
    weights = responsibilities.sum(axis=1)
    maxwell, gaussian, _ = responsibilities / np.maximum(weights[:, None], _TINY)
    mean = float(gaussian @ values)
    weights[2] = max(weights[2], min_vessel_weight)
    scale = max(math.sqrt(maxwell @ values**2 / 3), histogram.step)
    sigma = max(math.sqrt(gaussian @ (values - mean) ** 2), histogram.step)
    return Mixture(histogram, weights / weights.sum(), scale, mean, sigma)
