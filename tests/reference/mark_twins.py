"""Plain NumPy twins of the kernels for open ends, crossing keys and clicks.

The states of a sweep are [slice, plane of `STATE`, y, x].
"""

from itertools import product
from types import SimpleNamespace

import numpy as np

from interslice_kernels.costs import STATE
from interslice_kernels.definitions import read_define
from interslice_kernels.extension import CUE, OUTLINE, TRACK
from interslice_kernels.marks import PROBE, VOTE
from interslice_kernels.selftest import mark_problems as given


def _split(states):
    return (states[:, STATE.index(name)] for name in ("inside_cost", "outside_cost", "distance"))


def _shift(array, steps, axis):
    """Return the values `steps` further along an axis, with the edges repeated."""
    return array.take(np.arange(array.shape[axis]) + int(steps), axis, mode="clip")


def _slope(volume, axis):
    return (_shift(volume, 1, axis) - _shift(volume, -1, axis)) / 2


def _dot_slopes(first, second):
    return sum(_slope(first, axis) * _slope(second, axis) for axis in (1, 2))


def compress(images, centre, knee, bounds, limits):
    zero, one = np.arcsinh((np.array(bounds) - centre) / knee)
    return np.clip((np.arcsinh((images - centre) / knee) - zero) / (one - zero), *limits)


def compare_costs(states, images):
    inside, outside, _ = _split(states)
    return np.array([inside < outside, np.sqrt(_dot_slopes(images, images))])


def measure_outlines(predicted, wide, images, steepness, appearance):
    band = wide * (1 - wide)
    terms = OUTLINE.arrange(
        area=predicted,
        length=np.sqrt(_dot_slopes(predicted, predicted)),
        edge=np.abs(_dot_slopes(predicted, images)),
        contrast=-_dot_slopes(predicted, appearance),
        band=band,
        band_steepness=band * steepness,
        change=predicted * np.abs(_slope(images, 0)),
    )
    return np.sum(terms, axis=(2, 3)).T


def track_key(appearance, pattern, stiffness):
    radius, x, y, rows = read_define("TRACK_RADIUS"), 0, 0, []
    for plane in appearance:
        steps = list(product(range(-radius, radius + 1), repeat=2)) if rows else [(0, 0)]
        sums = [(pattern * _shift(_shift(plane, y + dy, 0), x + dx, 1)).sum() for dy, dx in steps]
        best = np.argmin(sums + stiffness * np.square(steps).sum(axis=1))
        y, x = np.add((y, x), steps[best])
        rows.append(TRACK.arrange(x=x, y=y, cost=sums[best]))
    return np.array(rows)


def score_extension(cues, factors, offset, limit):
    """`cues` are the fields of `Cues`, as arrays."""
    states, back, appearance, steepness, (key, *_), track, key_depth, ball_step = cues
    inside, outside, _ = _split(states)
    _, from_last, _ = _split(back[::-1])
    shifts = zip(*(track[:, TRACK.index(name)] for name in "yx"), strict=True)
    tracked = np.array([_shift(_shift(key, -y, 0), -x, 1) for y, x in shifts])
    along = ball_step * np.arange(len(states))[:, None, None]
    terms = CUE.arrange(
        bias=np.ones_like(inside),
        vote=np.tanh(2 * np.log((inside + offset) / (outside + offset))),
        blank_vote=np.tanh(np.log((inside + offset) / (from_last + offset))),
        inside_cost=np.log(inside + offset),
        appearance=appearance,
        steepness=steepness,
        tracked=np.clip(tracked / key_depth, -1, 1),
        ball=np.clip(np.hypot(np.maximum(key / key_depth + 1, 0), along) - 1, -1, 2),
    )
    scores = np.einsum("zc,czyx->zyx", factors, terms)
    scores[0] = limit * key
    return np.clip(scores, -limit, limit)


def add_votes(sums, states, key, route, offset, nearest):
    """Add to `sums`, which are [channel of `VOTE`, slice, y, x]."""
    turned = np.moveaxis(sums, 3 if route.is_across_x else 2, 0)
    for n, (row, inside, outside, error) in enumerate(
        zip(route.steps, *_split(states), strict=True)
    ):
        if n or route.steps.step > 0:
            costs = np.tanh(2 * np.log((inside + offset) / (outside + offset)))
            votes = VOTE.arrange(weight=np.ones_like(key), costs=costs, error=error, shape=key)
            turned[row] += np.array(votes) / (abs(row - route.position) + nearest) ** 2


def weigh_votes(scores, sums, appearance, factors, key_distances, size, limit, nearest):
    by, weight = SimpleNamespace(**factors), sums[VOTE.index("weight")] + 1e-12
    costs, error, shape = (sums[VOTE.index(name)] / weight for name in ("costs", "error", "shape"))
    from_key, away = key_distances[:, None, None], weight**-0.5 - nearest
    crossed = weight / (weight + (from_key + nearest) ** -2)
    near, far = np.exp(-away / size), np.clip(np.minimum(away, from_key) / size, 0, 2)
    scores = np.clip(scores, -limit, limit)
    return (
        (by.score + by.score_if_crossed * crossed) * scores
        + by.belief * np.tanh(scores / 2)
        + (by.costs_if_crossed * crossed + by.costs_if_near * near) * costs
        + (by.error + by.error_if_near * near) * error
        + (by.appearance_if_far * appearance + by.shape_if_far * np.clip(shape / size, -1, 1)) * far
        + by.bias_if_crossed * crossed
    )


def _measure_squared_distances(scores, x, y):
    rows, columns = np.indices(scores.shape[1:])
    return (columns - x) ** 2 + (rows - y) ** 2


def measure_click(scores, images, x, y, side):
    squared = np.where(side * scores > 0, _measure_squared_distances(scores, x, y), 1e12)
    at = slice(None), int(y + 0.5), int(x + 0.5)
    nearest = squared.min(axis=(1, 2))
    return np.transpose(
        PROBE.arrange(squared_distance=nearest, score=scores[at], intensity=images[at])
    )


def add_bump(scores, images, heights, centre, sigmas):
    x, y, intensity = centre
    squared = _measure_squared_distances(scores, x, y) / sigmas[0] ** 2
    squared = squared + ((images - intensity) / sigmas[1]) ** 2
    return scores + heights[:, None, None] * np.exp(-squared / 2)


def solve(problem):
    """Return what `MarkProblem.solve` must yield."""
    (a, b, c, d), states = problem.noise[:4], problem.states
    track = track_key(b, problem.pattern, given.STIFFNESS)
    cues = states, problem.back, b, c, d, track, given.KEY_DEPTH, given.BALL_STEP
    sums = np.zeros((VOTE.count, *a.shape))
    for route in problem.routes:
        add_votes(sums, *problem.turn(route), route, **given.VOTING)
    weighing = {**given.WEIGHING, "nearest": given.VOTING["nearest"]}
    return {
        "compress": compress(a, **given.COMPRESSION),
        "compare_costs": compare_costs(states, a),
        "track_key": track,
        "measure_outlines": measure_outlines(d, c, a, c, b),
        "score_extension": score_extension(cues, problem.factors, **given.EXTENSION),
        "add_votes": sums,
        "weigh_votes": weigh_votes(a, sums, b, given.FACTORS, problem.key_distances, **weighing),
        "measure_click": measure_click(a, b, *problem.click, -1),
        "add_bump": add_bump(a, b, *problem.bump),
    }
