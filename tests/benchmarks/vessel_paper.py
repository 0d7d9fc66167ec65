"""Redoes the experiments of Wong and Chung (2005) on their torus, and prints Markdown tables.

python tests/benchmarks/vessel_paper.py [--seeds N]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

sys.path.insert(0, str(Path(__file__).parents[1]))

from angiograms import jaccard, laminar_tree, torus, torus_offsets
from interslice import segment_vessels
from interslice.device import get_runtime
from interslice.vessels.mixture import Histogram, fit
from interslice.vessels.options import MixtureKind
from interslice_kernels import orientation
from interslice_kernels.icm import Icm
from interslice_kernels.prior import Prior
from reference import vessel_twins as twins

RUNTIME = get_runtime(None)
POTTS_BETAS = 0.05, 0.1, 0.25, 0.5, 1


def table(title, heads, rows):
    print(f"\n{title}\n\n| {' | '.join(map(str, heads))} |\n{'|---' * len(heads)}|")
    for name, values in rows:
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in values)} |", flush=True)


def costs_of(volume):
    mixture = fit(Histogram.of(volume.voxels), MixtureKind.GU)
    mean, deviation = mixture.background
    scores = np.linspace(-10, 20, 1201)
    return np.interp((volume.voxels - mean) / deviation, scores, mixture.costs(scores))


def threshold(volume):
    return costs_of(volume) <= 0


def potts(volume, beta):
    """ICM in which each of 26 neighbours pulls toward its own label."""
    costs = costs_of(volume)
    inside = costs <= 0
    for _ in range(20):
        around = 27 * ndimage.uniform_filter(1.0 * inside, 3) - inside
        inside = beta * (2 * around - 26) >= costs
    return inside


def frames_by(tensor, volume):
    return RUNTIME.download(orientation.frames_of(RUNTIME, tensor(RUNTIME, RUNTIME.upload(volume))))


def unguarded(volume, prior=Prior()):  # noqa: B008
    """The method as printed, run until nothing changes."""
    frames = frames_by(orientation.quadrature_tensor, volume.voxels).reshape(2, -1).T
    icm = Icm(RUNTIME, volume.shape, np.arange(len(frames)), frames, prior)
    icm.start(costs_of(volume).astype(np.float32).ravel(), 1)
    inside = np.zeros(volume.shape, bool)
    while len(joined := icm.sweep()):
        inside.ravel()[joined] = True
    return inside


def published(volume, **prior):
    return segment_vessels(volume, preset="published", mixture="gu", **prior)


def normals(name, voxels):
    if name == "Hessian":
        values, vectors = np.linalg.eigh(twins.hessian(twins.blur(voxels, 5 / 3, 2)))
        largest = np.abs(values).argmax(axis=-1)[..., None, None]
        return np.take_along_axis(vectors, largest, -1)[..., 0]
    frames = frames_by(getattr(orientation, f"{name.lower()}_tensor"), voxels)
    return np.cross(*twins.unpacked(frames.reshape(2, *voxels.shape)))


def share_within_60_degrees(name, case):
    outward = np.moveaxis(torus_offsets(), 0, -1)
    lengths = np.linalg.norm(outward, axis=-1)
    cosines = np.abs((normals(name, case.volume.voxels) * outward).sum(axis=-1))
    return np.mean((cosines > lengths / 2)[case.truth & (lengths > 0)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(100, 100 + parser.parse_args().seeds)

    def scores(method, radius=10, snr=5):
        cases = (torus(radius, snr, seed) for seed in seeds)
        return [jaccard(method(case.volume), case.truth) for case in cases]

    def spread(values):
        return np.mean(values), min(values), max(values)

    methods = {"threshold": threshold}
    methods |= {f"Potts, β = {b}": lambda each, b=b: potts(each, b) for b in POTTS_BETAS}
    methods |= {"as printed": unguarded, "published": published, "default": segment_vessels}
    rows = ((name, spread(scores(method))) for name, method in methods.items())
    table("Jaccard at SNR 5", ["Method", "Mean", "Least", "Most"], rows)

    ratios = 1, 2, 3, 4, 5, 7, 10
    for name in "published", "default":
        rows = (
            (radius, [np.mean(scores(methods[name], radius, snr)) for snr in ratios])
            for radius in (1, 3, 5, 7, 10)
        )
        table(f"Radius by SNR, {name}", ["Radius", *ratios], rows)

    betas = 0, 1, 2, 3, 5
    weighed = {
        "as printed": lambda each, **prior: unguarded(each, Prior(**prior)),
        "published": published,
    }
    for name, method in weighed.items():

        def mean(beta1, beta2, method=method):
            return np.mean(scores(lambda each: method(each, beta1=beta1, beta2=beta2)))

        rows = ((first, [mean(first, second) for second in betas]) for first in betas)
        table(f"β1 by β2, {name}", ["β1", *betas], rows)

    def within(name, snr):
        return np.mean([share_within_60_degrees(name, torus(10, snr, seed)) for seed in seeds])

    ratios = np.inf, 10, 5, 2
    rows = ((n, [within(n, snr) for snr in ratios]) for n in ("Quadrature", "Hessian", "Gradient"))
    table("Normals within 60 degrees, by SNR", ["Tensor", *ratios], rows)

    def on_trees(snr, preset):
        cases = [laminar_tree(snr, seed) for seed in seeds]
        pairs = [(each, segment_vessels(each.volume, preset=preset).voxels) for each in cases]
        recovered = spread([found[case.aneurysm].mean() for case, found in pairs])
        return np.mean([jaccard(found, case.truth) for case, found in pairs]), *recovered[:2]

    ratios = 5, 10, 20
    rows = ((f"{p}, SNR {n}", on_trees(n, p)) for p in ("default", "published") for n in ratios)
    table("A laminar tree", ["", "Jaccard", "Aneurysm recovered", "At least"], rows)


if __name__ == "__main__":
    main()
