"""Mixture models of intensity, fitted by EM. The vessels are the uniform part."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float64Array
from interslice.vessels.options import MixtureKind

_BINS = 1024
_ITERATIONS, _CONVERGED = 300, 1e-7
_LEAST_VESSELS = 1e-4
_LEAST_GAUSSIAN = 0.03  # Under this weight, it has swallowed the vessels.
_BETTER = 0.003  # Nats a voxel.
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Histogram:
    centres: Float64Array
    shares: Float64Array

    @staticmethod
    def of(values: NDArray[Any]) -> "Histogram":
        counts, edges = np.histogram(values.astype(float), _BINS)
        return Histogram((edges[1:] + edges[:-1]) / 2, counts / counts.sum())

    @property
    def step(self) -> float:
        return float(self.centres[1] - self.centres[0])

    def quantile(self, share: float) -> float:
        return float(self.centres[np.searchsorted(self.shares.cumsum(), share)])


@dataclass(frozen=True, eq=False)
class Mixture:
    """`weights` are those of the Maxwell, the Gaussian and the uniform. The first starts at 0."""

    histogram: Histogram
    weights: Float64Array
    scale: float
    mean: float
    sigma: float

    @property
    def is_of_speeds(self) -> bool:
        """Whether the background is mostly the magnitude of noise, as in a speed image."""
        return bool(self.weights[0] > self.weights[1])

    def densities(self, values: Float64Array) -> Float64Array:
        """A row for each part, weighted."""
        speeds, away = np.maximum(values, 0) / self.scale, (values - self.mean) / self.sigma
        maxwell = math.sqrt(2 / math.pi) * speeds**2 * np.exp(-(speeds**2) / 2) / self.scale
        gaussian = np.exp(-(away**2) / 2) / (math.sqrt(2 * math.pi) * self.sigma)
        uniform = np.full_like(values, 1 / (_BINS * self.histogram.step))
        return np.array(self.weights[:, None] * [maxwell, gaussian, uniform])

    @cached_property
    def likelihood(self) -> float:
        return float(self.histogram.shares @ np.log(self.densities(self.histogram.centres).sum(0)))

    @cached_property
    def background(self) -> tuple[float, float]:
        """The mean and the deviation of all but the vessels."""
        shares = self.weights[:2] / self.weights[:2].sum()
        mean = shares @ [self.scale * math.sqrt(8 / math.pi), self.mean]
        square = shares @ [3 * self.scale**2, self.mean**2 + self.sigma**2]
        return float(mean), math.sqrt(max(square - mean**2, self.histogram.step**2))

    def costs(self, scores: Float64Array) -> Float64Array:
        """ln(background / vessel) at ascending `scores`, in deviations above the background.

        It never rises, or dark outliers would be vessels.
        """
        mean, deviation = self.background
        maxwell, gaussian, uniform = self.densities(mean + deviation * scores)
        costs = np.log((maxwell + gaussian + _TINY) / uniform)
        return np.maximum.accumulate(costs[::-1])[::-1]

    def with_vessels(self, share: float) -> "Mixture":
        """With at least this weight for the vessels."""
        share = min(max(share, self.weights[2]), 0.5)
        rest = self.weights[:2] * (1 - share) / self.weights[:2].sum()
        return replace(self, weights=np.append(rest, share))

    def improved(self) -> "Mixture":
        """After one step of EM."""
        values, least = self.histogram.centres, self.histogram.step
        densities = self.densities(values)
        owned = densities * (self.histogram.shares / densities.sum(axis=0))
        weights = owned.sum(axis=1)
        maxwell, gaussian, _ = owned / np.maximum(weights[:, None], _TINY)
        mean = float(gaussian @ values)
        weights[2] = max(weights[2], _LEAST_VESSELS)
        scale = max(math.sqrt(maxwell @ values**2 / 3), least)
        sigma = max(math.sqrt(gaussian @ (values - mean) ** 2), least)
        return Mixture(self.histogram, weights / weights.sum(), scale, mean, sigma)


def fit(histogram: Histogram, kind: MixtureKind) -> Mixture:
    """The automatic choice takes the Maxwell only where it clearly fits better."""
    if kind is MixtureKind.GU:
        return _gaussian_uniform(histogram)
    if kind is MixtureKind.MGU:
        return _maxwell_gaussian_uniform(histogram)
    plain, rich = _gaussian_uniform(histogram), _maxwell_gaussian_uniform(histogram)
    # Where the Maxwell lies above the Gaussian, it has been fitted to the vessels.
    is_background = rich.is_of_speeds or rich.scale * math.sqrt(2) < rich.mean
    return rich if is_background and rich.likelihood > plain.likelihood + _BETTER else plain


def fit_one_tissue(histogram: Histogram) -> Mixture:
    """For a background made even: a Gaussian or a Maxwell. A second part would take in vessels."""
    plain, speeds = _gaussian_uniform(histogram), _with_maxwell(histogram, gaussian=0)
    return speeds if speeds.likelihood > plain.likelihood + _BETTER else plain


def _gaussian_uniform(histogram: Histogram) -> Mixture:
    mean = histogram.quantile(0.5)
    sigma = max(mean - histogram.quantile(0.16), histogram.step)
    return _converged(Mixture(histogram, np.array([0, 0.95, 0.05]), sigma, mean, sigma))


def _maxwell_gaussian_uniform(histogram: Histogram) -> Mixture:
    fitted = _with_maxwell(histogram, gaussian=0.1)
    return fitted if fitted.weights[1] >= _LEAST_GAUSSIAN else _with_maxwell(histogram, gaussian=0)


def _with_maxwell(histogram: Histogram, gaussian: float) -> Mixture:
    """`gaussian` is that part's first weight. If it is 0, it stays so."""
    smooth = np.convolve(histogram.shares, np.hanning(17), "same")
    peak = max(float(histogram.centres[smooth.argmax()]), histogram.step)
    scale, weights = peak / math.sqrt(2), np.array([0.98 - gaussian, gaussian, 0.02])
    return _converged(Mixture(histogram, weights, scale, 2 * peak, scale))


def _converged(mixture: Mixture) -> Mixture:
    for _ in range(_ITERATIONS):
        before, mixture = mixture, mixture.improved()
        if mixture.likelihood - before.likelihood < _CONVERGED:
            break
    return mixture
