"""A greedy search for better parameters, which scores each case only once for each set of them."""

from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

STEP = 1.4  # Each value is tried at this many times its size, and at this fraction of it.
MIN_GAIN = 0.0005  # A smaller gain in the mean score would only fit noise.


class Case(NamedTuple):
    """One labelled scan. `score` takes the parameters, and returns a number from 0 to 1."""

    name: str
    data_set: str
    score: Callable


class Scores:
    """Remembers every score, since the fits that leave out different data sets share most."""

    def __init__(self, cases):
        self.cases, self._known = cases, {}

    def get(self, parameters, case):
        if (parameters, case.name) not in self._known:
            self._known[parameters, case.name] = case.score(parameters)
        return self._known[parameters, case.name]

    def mean(self, parameters, cases):
        return fmean(self.get(parameters, case) for case in cases)


def with_value(parameters, name, value):
    """Return a copy of nested frozen dataclasses in which the dotted `name` has this value."""
    first, _, rest = name.partition(".")
    inner = with_value(getattr(parameters, first), rest, value) if rest else value
    return replace(parameters, **{first: inner})


def candidates(value):
    """Return the values to try instead of this one. A whole number stays whole and positive."""
    if isinstance(value, int):
        step = max(round(value * (STEP - 1)), 1)
        return [near for near in (value - step, value + step) if near > 0]
    return [float(f"{value * factor:.3g}") for factor in (1 / STEP, STEP)]


def fit(scores, start, names, cases):
    """Try each change by itself, then keep those that still help together, the best first."""
    trials = [
        (scores.mean(with_value(start, name, value), cases), name, value)
        for name in names
        for value in candidates(attrgetter(name)(start))
    ]
    fitted, changes = start, {}
    for score, name, value in sorted(trials, reverse=True):
        if score >= scores.mean(start, cases) + MIN_GAIN and name not in changes:
            changed = with_value(fitted, name, value)
            if scores.mean(changed, cases) >= scores.mean(fitted, cases) + MIN_GAIN:
                fitted, changes[name] = changed, value
    return fitted, changes
