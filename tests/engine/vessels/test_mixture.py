"""EM recovers the mixtures that values were drawn from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from interslice.vessels.mixture import Histogram, fit_mixture
from interslice.vessels.options import MixtureKind
from interslice.vessels.parameters import MixtureParameters


def fit(values):
    parameters = MixtureParameters()
    histogram = Histogram.from_values(values, parameters.bins)
    return fit_mixture(histogram, MixtureKind.AUTO, parameters)


def test_em_recovers_a_gaussian_under_a_uniform():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(100, 12, 180_000), rng.uniform(40, 500, 20_000))
    mixture = fit(values)
    assert_allclose(mixture.weights, [0, 0.9, 0.1], atol=0.005)
    assert_allclose(mixture.background, (100, 12), rtol=0.01)
    costs = mixture.costs(np.linspace(-8, 20, 200))
    assert (np.diff(costs) <= 0).all()
    assert costs[0] > 0 > costs[-1]


@pytest.mark.parametrize("tissue", [0, 30_000])
def test_em_recovers_a_maxwell_with_or_without_a_gaussian(tissue):
    rng = np.random.default_rng(0)
    speeds = np.linalg.norm(rng.normal(0, 20, (3, 200_000)), axis=0)
    values = np.concatenate([speeds, rng.normal(80, 10, tissue), rng.uniform(0, 400, 4000)])
    mixture = fit(values)
    assert mixture.is_speed_image
    assert mixture.scale == pytest.approx(20, rel=0.03)
    expected = np.array([200_000, tissue, 4000]) / len(values)
    assert_allclose(mixture.weights, expected, atol=0.05 if tissue == 0 else 0.01)
