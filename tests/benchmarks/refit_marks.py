"""Fits the weights for open ends, crossing keys and clicks again, with whole data sets left out.

    python tests/benchmarks/refit_marks.py CASE...

The weights of the scores are fitted from zero, and the clicks' bumps are searched from their
defaults. It prints the values for all the cases, and then the scores of marks.py, where each case
has values that were fitted without its own data set. Nothing is written.
"""

import argparse
import math
import sys
from collections import defaultdict
from dataclasses import asdict, replace
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from fitting import search
from fitting.fill import read_data_set
from fitting.phantoms import make_phantoms
from fitting.weights import Sample, fit_weights
from marks import PROTOCOLS, make_trials, print_scores
from scipy import ndimage
from sparse_keys import load_case

from interslice.image.grid import Axis
from interslice.interpolation import solver
from interslice.interpolation.clicks import apply_clicks
from interslice.interpolation.extension import choose_weights, score_extension
from interslice.interpolation.parameters import DEFAULT_PARAMETERS
from interslice.interpolation.resampling import Lattice, Resampler
from interslice.masks.slice_mask import SliceMask
from interslice.model.gaps import OpenGap
from interslice.progress import run_steps
from interslice_kernels.marks import Votes

VOXELS = 1000  # About so many are sampled from each gap.
PHANTOM_IMPORTANCE = 0.2  # A real case has 1.
HAND_ERROR = 0.03
UNCLIPPED = 1e6
LOOKING_FAR = search.with_value(DEFAULT_PARAMETERS, "marks.reach.first_radii", 6.0)


def draw_open_ends(trial, random):
    """Yield structures with open ends, and how much each counts."""
    yield trial.mark("one"), 1
    yield roughen(trial, trial.mark("one"), random), 1
    yield (
        trial.draw(True, k=[random.choice(np.flatnonzero(2 * trial.areas >= trial.areas.max()))]),
        0.5,
    )
    if max(trial.grid.spacing) < 3.5 * min(trial.grid.spacing):
        axis = random.choice([Axis.I, Axis.J])
        yield trial.draw(True, **{axis: [trial.middle(Axis(axis))]}), 0.25
    for step in 6, 8, 8, 12, 20:
        yield trial.draw(True, k=range(random.integers(step), len(trial.truth), step)), 1


def draw_crossing_keys(trial, random):
    yield from ((trial.mark(protocol), 1) for protocol in ("cross", "five"))
    voxel = dict(zip("kji", random.choice(np.argwhere(trial.truth)), strict=True))
    for keys in [trial.middle()], trial.spread(random.integers(3, 6)):
        axis = random.choice(["i", "j"])
        yield trial.draw(k=keys, **{axis: [voxel[axis]]}), 0.7
    yield from ((roughen(trial, trial.mark(name), random), 0.5) for name in ("cross", "five"))


def roughen(trial, structure, random):
    """Return a structure whose keys are smoother, and off by some hundredths of their size."""
    keys = {}
    for plane, mask in structure.keys.items():
        shape, size = trial.grid.slice_shape(plane.axis), math.sqrt(mask.area)
        box = mask.box.grow(math.ceil(size / 4), shape)
        inside = mask.pixels_in(box)
        distances = ndimage.distance_transform_edt(~inside) - ndimage.distance_transform_edt(inside)
        errors = ndimage.gaussian_filter(random.normal(size=box.shape), size / 5)
        errors *= HAND_ERROR * size / errors.std()
        drawn = ndimage.gaussian_filter(distances, HAND_ERROR * size) + errors < 0
        keys[plane] = SliceMask.from_pixels(drawn, box.top, box.left) if drawn.any() else mask
    return replace(structure, keys=keys)


def shrink_truth(trial, gap, block):
    """Return the reference on a block, and how many voxels of the scan each of its own holds."""
    space, slices = block.space, gap.axis.slices(trial.truth)
    resampler = Resampler(block.runtime, Lattice(space.slice_shape), space.lattice)
    truth = block.runtime.download(resampler.upload([slices[n, None] for n in block.slices]))
    sizes = np.full((len(truth), 1, 1), math.prod(space.lattice.step) * abs(block.slices.step))
    sizes[[not gap.first < n < gap.last for n in block.slices]] = 0
    return truth, sizes


def record_calls(trial, structure, target, name, parameters=DEFAULT_PARAMETERS):
    """Fill a structure. Return each gap with its last block, and its last call of `target.name`."""
    calls, real, make_block, current = {}, getattr(target, name), solver.Block, []

    def note_block(gap, *arguments):
        current[:] = gap, make_block(gap, *arguments)
        return current[1]

    def note_call(*arguments, **options):
        gap, block = current
        calls[gap] = block, arguments, options
        if name == "apply_clicks":  # It changes the scores in place.
            calls[gap] = block, (block.runtime.download(arguments[2]), arguments[3]), options
        return real(*arguments, **options)

    with patch.object(solver, "Block", note_block), patch.object(target, name, note_call):
        trial.parameters = parameters
        trial.fill(structure)
    return calls


def sample_terms(trial, gap, block, group, score, importance, random):
    """Sample the term of each weight in a `group`. `score` turns those weights into scores."""
    weights = attrgetter(group)(DEFAULT_PARAMETERS)
    zeros = dict.fromkeys(asdict(weights), 0)
    download, (truth, sizes) = block.runtime.download, shrink_truth(trial, gap, block)
    chance = np.where((download(score(weights)) < 3) | (truth > 0), 1, 0.03) * (sizes > 0)
    chance = np.minimum(chance * VOXELS / max(chance.sum(), 1), 1)
    at = np.nonzero(random.random(chance.shape) < chance)
    base, *terms = (
        download(score(replace(weights, **zeros | one)))[at]
        for one in [{}, *({name: 1} for name in zeros)]
    )
    counts = sizes[at[0], 0, 0] / chance[at]
    settled = max(trial.areas.sum() - counts @ truth[at], 0)
    return Sample(np.transpose(terms - base), base, truth[at], counts, settled, importance)


def sample_open_ends(trial, importance, random):
    for structure, weight in draw_open_ends(trial, random):
        calls = record_calls(trial, structure, solver, "score_extension", LOOKING_FAR)
        for gap, (block, (evidence, _), _) in calls.items():
            group = "marks.extension." + choose_weights(
                evidence, DEFAULT_PARAMETERS.marks.extension
            )
            unclipped = search.with_value(DEFAULT_PARAMETERS, "marks.block.max_score", UNCLIPPED)

            def score(weights, evidence=evidence, group=group, unclipped=unclipped):
                return score_extension(evidence, search.with_value(unclipped, group, weights))

            yield group, sample_terms(trial, gap, block, group, score, importance * weight, random)


def sample_crossing_keys(trial, importance, random):
    for structure, weight in draw_crossing_keys(trial, random):
        for gap, (block, arguments, options) in record_calls(
            trial, structure, Votes, "weigh"
        ).items():
            group = f"marks.crossing.{'beyond' if isinstance(gap, OpenGap) else 'between'}_keys"

            def score(weights, arguments=arguments, options=options):
                votes, appearance, _, distances = arguments
                return votes.weigh(appearance, asdict(weights), distances, **options)

            yield group, sample_terms(trial, gap, block, group, score, importance * weight, random)


def prepare_clicks(trial, place):
    """Return a function that scores the bumps' parameters, on the clicks that today's asks for."""
    drawn = (
        trial.mark("one")
        if place == "beyond"
        else trial.draw(k=trial.spread(3 + trial.areas.sum() % 3))
    )
    calls = record_calls(trial, trial.correct(drawn, 5), solver, "apply_clicks")
    gaps = [
        (gap, block, scores, clicks, *shrink_truth(trial, gap, block))
        for gap, (block, (scores, clicks), _) in calls.items()
    ]

    def score(parameters):
        """Return about the mean Dice after the first click of each gap and after all of them."""
        wrong = 0
        for gap, block, first, clicks, truth, sizes in gaps:
            for count in (1, len(clicks)) if clicks else ():
                scores = block.runtime.upload(first)
                run_steps(apply_clicks(gap, block, scores, clicks[:count], parameters.marks.clicks))
                errors = np.abs(truth - (block.runtime.download(scores) < 0))
                wrong += errors.sum(axis=(1, 2)) @ sizes.ravel()
        return 1 - wrong / (4 * trial.areas.sum())

    return score


def fit_linear(samples, left_out, parameters):
    for group, by_data_set in samples.items():
        kept = [sample for name, sample in by_data_set if name != left_out and len(sample.truth)]
        weights = attrgetter(group)(parameters)
        values = dict(zip(asdict(weights), fit_weights(kept).round(2).tolist(), strict=True))
        parameters = search.with_value(parameters, group, replace(weights, **values))
    return parameters


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="+", type=Path)
    folders, random = parser.parse_args().cases, np.random.default_rng(0)
    samples, clicks = defaultdict(list), defaultdict(list)
    for folder in folders:
        trials, data_set = make_trials(*load_case(folder)), read_data_set(folder)
        for trial in trials:
            for sampler in sample_open_ends, sample_crossing_keys:
                for group, sample in sampler(trial, len(trials) ** -0.75, random):
                    samples[group].append((data_set, sample))
        for place in "beyond", "between":
            scorers = [prepare_clicks(trial, place) for trial in trials]
            score = partial(lambda scorers, given: fmean(s(given) for s in scorers), scorers)
            clicks[place].append(search.Case(folder.name, data_set, score))
    for trial in (make_trials(*phantom)[0] for phantom in make_phantoms()):
        for group, sample in sample_open_ends(trial, PHANTOM_IMPORTANCE, random):
            samples[group].append(("generated", sample))
    searches = {place: search.Scores(cases) for place, cases in clicks.items()}

    @cache
    def fit(left_out):
        parameters = DEFAULT_PARAMETERS
        for place, scores in searches.items():
            names = [
                f"marks.clicks.{side}_{place}_keys.{name}"
                for side in ("inside", "outside")
                for name in asdict(DEFAULT_PARAMETERS.marks.clicks.inside_beyond_keys)
            ]
            cases = [case for case in scores.cases if case.data_set != left_out]
            for name, value in search.fit(scores, DEFAULT_PARAMETERS, names, cases)[1].items():
                parameters = search.with_value(parameters, name, value)
        return fit_linear(samples, left_out, parameters)

    marks = fit(None).marks
    print(marks.extension, marks.crossing, marks.clicks, sep="\n", flush=True)
    print_scores(
        ((f.name, make_trials(*load_case(f), fit(read_data_set(f)))) for f in folders), PROTOCOLS
    )


if __name__ == "__main__":
    main()
