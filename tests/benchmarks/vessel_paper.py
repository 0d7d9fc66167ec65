"""Redoes the experiments of Wong and Chung (2005) on their torus, and prints Markdown tables.

python tests/benchmarks/vessel_paper.py [--seeds N]
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

sys.path.insert(0, str(Path(__file__).parents[1]))

from angiograms import jaccard, laminar_tree, torus, torus_offsets
from interslice import segment_vessels
from interslice.device import get_runtime
from interslice.vessels.mixture import Histogram, fit_mixture
from interslice.vessels.options import MixtureKind
from interslice.vessels.parameters import MixtureParameters
from interslice_kernels import orientation
from interslice_kernels.icm import Icm
from interslice_kernels.prior import Prior
from reference import vessel_twins as twins

RUNTIME = get_runtime(None)
POTTS_BETAS = 0.05, 0.1, 0.25, 0.5, 1
TENSORS = {
    "Quadrature": orientation.compute_quadrature_tensor,
    "Gradient": orientation.compute_gradient_tensor,
}


def print_table(title, headings, rows):
    print(f"\n{title}\n\n| {' | '.join(map(str, headings))} |\n{'|---' * len(headings)}|")
    for name, values in rows:
        print(f"| {name} | {' | '.join(f'{value:.2f}' for value in values)} |", flush=True)


def compute_costs(volume):
    """Return each voxel's cost under a Gaussian and a uniform. It is negative for a vessel."""
    parameters = MixtureParameters()
    histogram = Histogram.from_values(volume.voxels, parameters.bins)
    mixture = fit_mixture(histogram, MixtureKind.GU, parameters)
    mean, deviation = mixture.background
    scores = np.linspace(-10, 20, 1201)
    return np.interp((volume.voxels - mean) / deviation, scores, mixture.costs(scores))


def compute_frames(tensor, voxels):
    return RUNTIME.download(
        orientation.compute_frames(RUNTIME, tensor(RUNTIME, RUNTIME.upload(voxels)))
    )


def segment_by_threshold(volume):
    return compute_costs(volume) <= 0


def segment_by_potts(volume, beta):
    """Run ICM under a prior in which each of 26 neighbours pulls toward its own label."""
    costs = compute_costs(volume)
    mask = costs <= 0
    for _ in range(20):
        neighbours = 27 * ndimage.uniform_filter(mask.astype(float), 3) - mask
        mask = beta * (2 * neighbours - 26) >= costs
    return mask


def segment_as_printed(volume, **prior):
    """Run the paper's method until nothing changes, with no guard against flooding."""
    frames = compute_frames(orientation.compute_quadrature_tensor, volume.voxels).reshape(2, -1).T
    icm = Icm(RUNTIME, volume.shape, np.arange(len(frames)), frames, Prior(**prior))
    icm.start(compute_costs(volume).astype(np.float32).ravel(), 1)
    mask = np.zeros(volume.shape, bool)
    while len(joined := icm.sweep()):
        mask.ravel()[joined] = True
    return mask


METHODS = {
    "threshold": segment_by_threshold,
    **{f"Potts, β = {beta}": partial(segment_by_potts, beta=beta) for beta in POTTS_BETAS},
    "as printed": segment_as_printed,
    "published": partial(segment_vessels, preset="published", mixture="gu"),
    "default": segment_vessels,
}


def score_tori(method, seeds, radius=10, snr=5, **prior):
    """Return the Jaccard index of one of `METHODS` on a torus, for each seed of its noise."""
    cases = (torus(radius, snr, seed) for seed in seeds)
    return [jaccard(METHODS[method](case.volume, **prior), case.truth) for case in cases]


def estimate_normals(tensor, voxels):
    """Return the direction across the vessel's wall at each voxel."""
    if tensor == "Hessian":
        values, vectors = np.linalg.eigh(twins.hessian(twins.blur(voxels, 5 / 3, 2)))
        largest = np.abs(values).argmax(axis=-1)[..., None, None]
        return np.take_along_axis(vectors, largest, -1)[..., 0]
    frames = compute_frames(TENSORS[tensor], voxels)
    return np.cross(*twins.unpack(frames.reshape(2, *voxels.shape)))


def score_normals(tensor, case):
    """Return the fraction of a torus's normals that are estimated to within 60 degrees."""
    outward = np.moveaxis(torus_offsets(), 0, -1)
    lengths = np.linalg.norm(outward, axis=-1)
    projections = np.abs((estimate_normals(tensor, case.volume.voxels) * outward).sum(axis=-1))
    return np.mean((projections > lengths / 2)[case.truth & (lengths > 0)])


def compare_priors(seeds):
    def summarise(method):
        scores = score_tori(method, seeds)
        return np.mean(scores), min(scores), max(scores)

    rows = ((method, summarise(method)) for method in METHODS)
    print_table("Jaccard at SNR 5", ["Method", "Mean", "Min", "Max"], rows)


def vary_radius_and_snr(method, seeds):
    snrs = 1, 2, 3, 4, 5, 7, 10
    rows = (
        (radius, [np.mean(score_tori(method, seeds, radius, snr)) for snr in snrs])
        for radius in (1, 3, 5, 7, 10)
    )
    print_table(f"Radius by SNR, {method}", ["Radius", *snrs], rows)


def vary_betas(method, seeds):
    betas = 0, 1, 2, 3, 5
    rows = (
        (beta1, [np.mean(score_tori(method, seeds, beta1=beta1, beta2=beta2)) for beta2 in betas])
        for beta1 in betas
    )
    print_table(f"β1 by β2, {method}", ["β1", *betas], rows)


def compare_tensors(seeds):
    def score(tensor, snr):
        return np.mean([score_normals(tensor, torus(10, snr, seed)) for seed in seeds])

    snrs, tensors = (np.inf, 10, 5, 2), ("Quadrature", "Hessian", "Gradient")
    rows = ((tensor, [score(tensor, snr) for snr in snrs]) for tensor in tensors)
    print_table("Normals within 60 degrees, by SNR", ["Tensor", *snrs], rows)


def compare_on_aneurysms(seeds):
    def score(preset, snr):
        scores, recovered = [], []
        for seed in seeds:
            case = laminar_tree(snr, seed)
            vessels = segment_vessels(case.volume, preset=preset).voxels
            scores.append(jaccard(vessels, case.truth))
            recovered.append(vessels[case.aneurysm].mean())
        return np.mean(scores), np.mean(recovered), min(recovered)

    rows = (
        (f"{preset}, SNR {snr}", score(preset, snr))
        for preset in ("default", "published")
        for snr in (5, 10, 20)
    )
    print_table("A laminar tree", ["", "Jaccard", "Aneurysm recovered", "At least"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(100, 100 + parser.parse_args().seeds)
    compare_priors(seeds)
    for method in "published", "default":
        vary_radius_and_snr(method, seeds)
    for method in "as printed", "published":
        vary_betas(method, seeds)
    compare_tensors(seeds)
    compare_on_aneurysms(seeds)


if __name__ == "__main__":
    main()
