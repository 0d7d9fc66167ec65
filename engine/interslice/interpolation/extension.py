"""Scores the slices beyond an outer key, up to where the image says that the structure ends.

A body follows the cost fields, and its score rises as their outline loses its edge or swells. A
tube also follows its key as a rigid shape, for as long as that fits. What the image does not show
at all is rounded off as a ball. docs/methods.md gives the formulas.
"""

from typing import NamedTuple

import numpy as np

from interslice._typing import Float32Array, Float64Array
from interslice.interpolation.block import Block
from interslice.interpolation.mark_parameters import (
    BodyWeights,
    ExtensionParameters,
    TubeWeights,
)
from interslice.interpolation.parameters import FillParameters
from interslice.interpolation.workspace import make_blur
from interslice_kernels import extension
from interslice_kernels.costs import Sweep
from interslice_kernels.extension import CUE, OUTLINE, TRACK, Cues
from interslice_kernels.runtime import DeviceStack

_TINY = 1e-3  # Keeps ratios finite on a blank image and on an empty slice.
_Factors = dict[str, Float64Array | float]


class Outlook(NamedTuple):
    """How the prediction fares from the key on, with a value for each slice or one for all.

    Attributes
    ----------
    visibility
        The least log so far of how much steeper the image is across the outline than near it.
    edge, contrast
        The least so far of how much the intensity and the appearance change across the outline,
        from 1 on the key.
    swelling
        The fraction of the largest area so far that the key lacks.
    fading
        From 0 to 1, the most so far that the inside has changed between slices, against its edge.
    fit, kept
        How much better the key's inside looks than its rim, as a log ratio, and the fraction of
        that which it keeps on each slice when it is tracked as a rigid shape.
    roundness, smallness
        The key's depth over its radius, and a radius that counts as small over its own.
    distance
        How far a slice lies from the key, which levels off at 1.
    spent
        The fraction of the way to a blank slice, if the block reaches one.
    thinness
        From 0 to 1, how thin the slices are against the grid's pixels.
    is_sampled
        See `OpenGap`.
    """

    visibility: Float64Array
    edge: Float64Array
    contrast: Float64Array
    swelling: Float64Array
    fading: Float64Array
    fit: float
    kept: Float64Array
    roundness: float
    smallness: float
    distance: Float64Array
    spent: Float64Array
    thinness: float
    is_sampled: bool


class Evidence(NamedTuple):
    """All that a key says about the slices beyond it.

    A block `is_bounded` if it ends on a slice where the structure is absent.
    """

    block: Block
    cues: Cues
    outlook: Outlook
    is_bounded: bool


def gather_evidence(
    block: Block, end: float, is_sampled: bool, parameters: FillParameters
) -> Evidence:
    """Stream the key on a block's first slice through the others.

    The structure is known to be absent from the block's slice number `end`, which may be infinite.
    """
    runtime, images, own = block.runtime, block.images, parameters.marks.extension
    key = runtime.upload(block.key[None])
    sweep = block.stream(images, key)
    appearance = block.judge_appearance([(images, key)])
    rim = ~block.inside & (block.key < own.rim_width)
    pattern = block.inside / block.inside.sum() - rim / max(rim.sum(), 1)
    track = extension.track_key(runtime, appearance, pattern, own.stiffness)
    tracked = runtime.read(track, TRACK.count * images.depth, wait=False).reshape(-1, TRACK.count)
    blur = make_blur(runtime, own.outline_sigma)
    predicted, steepness = map(blur, extension.compare_costs(runtime, sweep, images))
    depth, ball_step = 0.5 - min(float(block.key.min()), 0), block.step / block.radius
    is_bounded = images.depth > end
    room = min(end, images.depth) if is_sampled else end
    states = sweep.states, (_stream_back(block) if is_bounded else sweep).states
    cues = Cues(
        *states,
        appearance,
        steepness,
        key,
        track,
        depth,
        max(ball_step, 1 / (own.ball_reach * room)),
    )
    wide = make_blur(runtime, own.band_sigma)(predicted)
    sums = OUTLINE.columns(extension.measure_outlines(runtime, predicted, wide, images, cues))

    least, most, slices = np.minimum.accumulate, np.maximum.accumulate, np.arange(images.depth)
    edge, contrast = (sums[name] / (sums["length"] + _TINY) for name in ("edge", "contrast"))
    nearby = sums["band_steepness"] / (sums["band"] + _TINY)
    change = most(sums["change"] / (sums["area"] + _TINY)) + own.min_change
    fits = np.maximum(-TRACK.columns(tracked)["cost"], 0)
    outlook = Outlook(
        visibility=np.maximum(least(np.log((edge + _TINY) / (nearby + _TINY))), own.min_visibility),
        edge=least(np.minimum(edge / (edge[0] + _TINY), 1)),
        contrast=least(np.clip(contrast / max(contrast[0], _TINY), own.min_contrast, 1)),
        swelling=1 - (sums["area"][0] + _TINY) / (most(sums["area"]) + _TINY),
        fading=change / (change + edge[0] + own.min_change),
        fit=float(fits[0]),
        kept=np.minimum(fits / (fits[0] + _TINY), 1),
        roundness=depth / block.radius,
        smallness=own.small_radius / max(block.radius, own.min_radius),
        distance=-np.expm1(-slices * ball_step / own.far_radii),
        spent=slices / end * is_bounded,
        thinness=1 / (1 + block.step),
        is_sampled=is_sampled,
    )
    return Evidence(block, cues, outlook, is_bounded)


def _stream_back(block: Block) -> Sweep:
    """Stream the cost fields of a block's last slice, which is all outside, back to its first."""
    runtime, nowhere = block.runtime, np.ones((1, *block.key.shape), np.float32)
    backward = runtime.upload(runtime.download(block.images)[::-1])
    return block.stream(backward, runtime.upload(nowhere))


def score_extension(evidence: Evidence, parameters: FillParameters) -> DeviceStack:
    """Return the scores of the slices beyond a key, which is plane 0."""
    (block, cues, outlook, _), own = evidence, parameters.marks.extension
    weights = getattr(own, choose_weights(evidence, own))
    if isinstance(weights, TubeWeights):
        factors = _weigh_tube(evidence, weights, own)
    else:
        factors = _weigh_body(evidence, weights)
        factors["bias"] += _restrain_round_body(evidence, own)
    table: Float32Array = np.zeros((len(block.slices), CUE.count), np.float32)
    seen = min(outlook.fit / own.visible_fit, 1)
    for name, factor in factors.items():
        table[:, CUE.index(name)] = seen * factor
    table[:, CUE.index("ball")] = (1 - seen) * own.ball_weight
    offset, limit = parameters.costs.offset, parameters.marks.block.max_score
    return extension.score_extension(block.runtime, cues, table, offset=offset, limit=limit)


def choose_weights(evidence: Evidence, parameters: ExtensionParameters) -> str:
    """Return the name of the weights that suit a structure beyond its key.

    A tube has a round key that still fits where a ball would have ended.
    """
    block, _, outlook, is_bounded = evidence
    radii = np.arange(len(block.slices)) * block.step / block.radius
    tested = outlook.kept[(radii >= parameters.tube_from) & (radii <= parameters.tube_to)]
    is_tube = (
        len(tested) > 0
        and radii[-1] >= parameters.tube_min_length
        and outlook.roundness >= parameters.tube_roundness
        and outlook.fit >= parameters.tube_min_fit
        and tested.mean() >= parameters.tube_kept
    )
    return "tube" if is_tube else "bounded_body" if is_bounded else "body"


def _weigh_body(evidence: Evidence, weights: BodyWeights) -> _Factors:
    _, _, outlook, is_bounded = evidence
    return {
        "bias": weights.bias
        + weights.bias_if_visible * outlook.visibility
        + weights.bias_if_edge * outlook.edge
        + weights.bias_if_contrast * outlook.contrast
        + weights.bias_if_swollen * outlook.swelling
        + weights.bias_if_leaking * outlook.swelling * (1 - outlook.contrast)
        + weights.bias_if_fading * outlook.fading
        + weights.bias_if_small * outlook.smallness
        + weights.bias_if_sampled * outlook.is_sampled
        + weights.bias_if_spent * outlook.spent,
        "vote": weights.vote
        + weights.vote_if_sampled * outlook.is_sampled
        + weights.vote_if_swollen * outlook.swelling
        + weights.vote_if_visible * outlook.visibility
        + weights.vote_if_small * outlook.smallness
        + weights.vote_if_edge * outlook.edge,
        "inside_cost": weights.inside_cost,
        "blank_vote": weights.blank_vote if is_bounded else 0,
        "appearance": weights.appearance_if_contrast * outlook.contrast
        + weights.appearance_if_swollen * outlook.swelling
        + weights.appearance_if_far * outlook.distance,
        "steepness": weights.steepness,
        "tracked": weights.tracked + weights.tracked_if_thin * outlook.thinness,
    }


def _restrain_round_body(evidence: Evidence, parameters: ExtensionParameters) -> Float64Array:
    """Return a bias that ends a large round body where it would be much longer than it is wide.

    Otherwise it runs on into whatever it joins with no edge, as a heart does into its vessels. It
    is spared while its outline stays clear, and on the first few slices, where little can stray.
    """
    block, _, outlook, _ = evidence
    step = block.step / block.radius
    start = max(parameters.compact_radii, parameters.compact_slices * step)
    excess = np.maximum(np.arange(len(block.slices)) * step - start, 0)
    is_round = np.interp(
        outlook.roundness, (parameters.compact_from, parameters.compact_to), (0, 1)
    )
    faded = np.minimum(1 - outlook.contrast, 1)
    return np.array(
        parameters.compact_bias * is_round * max(1 - outlook.smallness, 0) * faded * excess
    )


def _weigh_tube(
    evidence: Evidence, weights: TubeWeights, parameters: ExtensionParameters
) -> _Factors:
    block, _, outlook, _ = evidence
    clearness = min(outlook.fit / parameters.clear_fit, 1)
    # A tube runs on through short stretches where its key does not fit, as a cord passes the discs.
    gain = np.cumsum(outlook.kept - parameters.tube_lost) * block.step / block.radius
    is_given_up = np.maximum.accumulate(gain) - gain > parameters.tube_patience
    last = gain[np.cumsum(is_given_up) == 0].argmax()
    return {
        "bias": weights.bias
        + weights.bias_if_clear * clearness
        + weights.bias_if_spent * outlook.spent
        + parameters.past_tube_bias * (np.arange(len(gain)) > last),
        "vote": weights.vote + weights.vote_if_far * outlook.distance,
        "appearance": weights.appearance_if_clear * clearness,
        "tracked": weights.tracked,
    }
