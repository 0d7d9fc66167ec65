"""Fits the default preset's mixture, and decides which kind of angiogram a scan is."""

import numpy as np

from interslice.image.quantiles import median
from interslice.vessels.background import NearBackground
from interslice.vessels.flow_profile import Profile, is_laminar
from interslice.vessels.mixture import Histogram, Mixture, fit_mixture, fit_single_background
from interslice.vessels.options import MixtureKind, VesselOptions
from interslice.vessels.pyramid import take_every
from interslice.vessels.roi import NoVesselsError, SearchRoi
from interslice.vessels.scales import ScaleSpace

_MIXTURE_SAMPLES = 20_000


def fit_even_mixture(
    roi: SearchRoi, scales: ScaleSpace, near: NearBackground, options: VesselOptions
) -> tuple[Mixture, Profile]:
    """Return the mixture and the profile. Asking for a Maxwell says that the scan is of speeds."""
    parameters, kind = options.parameters, options.mixture
    histogram = _make_even_histogram(roi, scales, near, parameters.mixture.bins)
    has_laminar_edges = is_laminar(roi, scales, near, parameters.profile)
    if kind is MixtureKind.MGU:  # The wall of a speed image is too low for noise that is blurred.
        profile = Profile.SPEED if has_laminar_edges else Profile.LAMINAR
        return fit_mixture(histogram, kind, parameters.mixture), profile
    # Uneven tissue can be skewed like a Maxwell, so one is tried only where the flow is laminar.
    if has_laminar_edges and kind is MixtureKind.AUTO:
        mixture = fit_single_background(histogram, parameters.mixture)
        return mixture, Profile.SPEED if mixture.is_speed_image else Profile.LAMINAR
    mixture = fit_mixture(histogram, MixtureKind.GU, parameters.mixture)
    return mixture, Profile.LAMINAR if has_laminar_edges else Profile.FILLED


def _make_even_histogram(
    roi: SearchRoi, scales: ScaleSpace, near: NearBackground, bins: int
) -> Histogram:
    """Return the histogram that the image would have if its background and noise were even."""
    inside = np.flatnonzero(take_every(roi.inside, scales.blocks.cell))
    if not len(inside):
        raise NoVesselsError("The region is too small to tell vessels from noise.")
    if len(inside) > _MIXTURE_SAMPLES:
        inside = np.random.default_rng(0).choice(inside, _MIXTURE_SAMPLES)
    blocks = np.unravel_index(inside, scales.blocks.shape)
    values = roi.dither(roi.values(tuple(map(np.multiply, blocks, scales.blocks.cell))))
    level = near.level.values[blocks]
    noise = np.hypot(near.grain.values[blocks], scales.floor)
    # Errors in the noise take some values below 0, which would rule out a Maxwell.
    evened = np.abs(median(level) + (values - level) * (median(noise) / noise))
    evened = evened[evened <= max(1, median(evened))]
    return Histogram.from_values(evened, bins)
