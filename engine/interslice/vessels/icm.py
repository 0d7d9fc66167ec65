"""Grows the vessels by ICM, under the strongest prior that does not flood."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float32Array
from interslice.vessels.background import brightest
from interslice.vessels.components import label_trees
from interslice.vessels.evidence import LEAST_PROOF, Evidence, beyond_noise, only_noise
from interslice.vessels.evidence_default import LEAST_MARGIN
from interslice.vessels.options import DEFAULT_SENSITIVITY, Preset
from interslice_kernels.icm import Icm
from interslice_kernels.prior import Prior
from interslice_kernels.runtime import Runtime

_SCORES = np.linspace(-6, 30, 1441)
# The prior's total weight over the greatest cost, up to which it does not flood.
_SAFE = {Preset.DEFAULT: 1.8, Preset.PUBLISHED: 1.0}
_STAGES, _MOST_OVER_SAFE = (0.06, 0.03, 0.015), 4
# A flood grows faster than the prior by this factor, in voxels with this share of the mean score.
_FLOOD, _FAINT = 2.7, 0.25
_VISIBLE = 1.002  # The growth that is worth showing.
_MOST_OF_REGION = 0.35
_DISCOUNT = 3  # Nats. Smoothed neighbours repeat each other's evidence.
_MOST_GAIN = 1.3
_LEAST_VOXELS, _LEAST_LARGEST = 10, 50
_LEAST_MASS = 30  # Voxels at the threshold. None counts more than twice.
_RIM_SHARE = 0.5
_SWAY = 0.1  # Of the sensitivity.


@dataclass(frozen=True, eq=False)
class VesselResult:
    """Voxels by ascending flat index in the scan. Only a final result has their `trees`."""

    indices: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    trees: NDArray[np.intp] | None = None
    reason: str = ""

    @property
    def tree_count(self) -> int:
        return 0 if self.trees is None else int(self.trees.max(initial=-1)) + 1

    @staticmethod
    def nothing(reason: str) -> "VesselResult":
        return VesselResult(trees=np.zeros(0, np.intp), reason=reason)


class IcmSolver:
    """Keeps the evidence on the device, so that a change of sensitivity repeats only ICM."""

    def __init__(self, runtime: Runtime, evidence: Evidence, scan_shape: tuple[int, ...]) -> None:
        self._runtime, self.evidence, self._scan_shape = runtime, evidence, scan_shape
        self._is_published = evidence.options.preset is Preset.PUBLISHED
        self._costs = evidence.mixture.costs(_SCORES) + (0 if self._is_published else _DISCOUNT)
        self._threshold = max(float(_SCORES[np.argmax(self._costs <= 0)]), 1)

    def sweeps(self, sensitivity: float, watched: bool = False) -> Iterator[VesselResult | None]:
        """Yield the result last and, if `watched`, the growth first. None is a chance to stop."""
        is_member, shown = np.zeros(len(self.evidence.candidates.indices), bool), 0
        for is_settled in self._grow(is_member, sensitivity) if len(is_member) else ():
            if watched and is_settled and (count := np.count_nonzero(is_member)) > _VISIBLE * shown:
                shown = int(count)
                yield VesselResult(self._in_scan(np.flatnonzero(is_member)))
            else:
                yield None
        yield self._cleaned(np.flatnonzero(is_member))

    def doubt(self, sensitivity: float) -> float:
        """The share of the vessels that hinges on the sensitivity, as a loss of Dice."""
        ends = max(sensitivity - _SWAY, 0), min(sensitivity + _SWAY, 1)
        fewer, more = (each.indices for end in ends for each in self.sweeps(end) if each)
        shared = len(np.intersect1d(fewer, more, assume_unique=True))
        return 1 - 2 * shared / max(len(fewer) + len(more), 1)

    def _grow(self, is_member: BoolArray, sensitivity: float) -> Iterator[bool]:
        """Yield after each sweep whether it is in `is_member`, or still on trial.

        Growth is monotone, so a stronger prior resumes from a weaker one's result. A stage that
        floods is dropped, and the limit is approached again in smaller ones.
        """
        costs, (strength, wanted) = self._costs_at(sensitivity), self._strengths()
        self._icm.start(costs, strength)
        while len(joined := self._icm.sweep()):
            is_member[joined] = True
            yield True
        for step in _STAGES if is_member.any() else ():
            while strength < wanted:
                trial = min(strength * (1 + step), wanted)
                if (yield from self._floods(is_member, trial, _FLOOD * step)):
                    self._icm.start(np.where(is_member, -np.inf, costs), strength)
                    self._icm.sweep()
                    break
                strength = trial
                yield True

    def _floods(
        self, is_member: BoolArray, strength: float, share: float
    ) -> Generator[bool, None, bool]:
        """Add what `strength` grows, unless that is over a `share` more and mostly background."""
        scores, added = self.evidence.candidates.scores, np.zeros(0, np.intp)
        members = scores[is_member]
        self._icm.strengthen(strength)
        while len(joined := self._icm.sweep()):
            added = np.concatenate([added, joined])
            if len(added) > share * len(members) and scores[added].mean() < _FAINT * members.mean():
                return True
            yield False
        is_member[added] = True
        return False

    def _in_scan(self, members: NDArray[np.intp]) -> NDArray[np.intp]:
        evidence = self.evidence
        points = np.unravel_index(evidence.candidates.indices[members], evidence.shape)
        return evidence.box.flat_indices(points, self._scan_shape)

    @cached_property
    def _icm(self) -> Icm:
        evidence, candidates = self.evidence, self.evidence.candidates
        prior = evidence.options.prior
        return Icm(self._runtime, evidence.shape, candidates.indices, candidates.frames, prior)

    def _strengths(self) -> tuple[float, float]:
        """What multiplies the prior at the start, where it is safe, and at the most."""
        options, total = self.evidence.options, self.evidence.options.prior.total
        safe = _SAFE[options.preset] * max(self._costs[0], 1)
        wanted = 1 if self._is_published else safe / Prior().total
        if wanted * total <= safe * 1.001:
            return wanted, wanted
        most = 1 if self.evidence.is_textured else _MOST_OVER_SAFE
        return safe / total, min(wanted, most * safe / total)

    def _gain(self, sensitivity: float) -> float:
        """What scores are multiplied by. At 0, only the brightest vessels start."""
        least = min(self._threshold / (0.4 * max(self._top_score, 1)), 0.6)
        logs = np.interp(sensitivity, (0, DEFAULT_SENSITIVITY, 1), np.log([least, 1, _MOST_GAIN]))
        return math.exp(logs)

    @cached_property
    def _top_score(self) -> float:
        return brightest(self.evidence.candidates.scores)

    def _costs_at(self, sensitivity: float) -> Float32Array:
        scores = self.evidence.candidates.scores * self._gain(sensitivity)
        costs: Float32Array = np.interp(scores, _SCORES, self._costs).astype(np.float32)
        least_margin = LEAST_MARGIN ** (sensitivity / DEFAULT_SENSITIVITY - 1)
        costs[self.evidence.candidates.margins < least_margin] = np.inf
        return costs

    def _cleaned(self, members: NDArray[np.intp]) -> VesselResult:
        """Drops specks, and everything if no tree is beyond what noise could make."""
        evidence = self.evidence
        if len(members) > _MOST_OF_REGION * evidence.size and not evidence.is_isolated:
            return VesselResult.nothing(
                "Over a third of the region would be vessel. Give a range or a wider mask."
            )
        trees = label_trees(evidence.candidates.indices[members], evidence.shape)
        scores, sizes = evidence.candidates.scores[members], np.bincount(trees)
        has_mass = np.bincount(trees, np.clip(scores / self._threshold, 0, 2)) >= _LEAST_MASS
        is_kept = (sizes >= _LEAST_VOXELS) & (has_mass | self._is_published)
        is_kept &= np.bincount(trees, evidence.is_rim[members]) < _RIM_SHARE * sizes
        beyond = scores > beyond_noise(evidence.size)
        # The published evidence has its own proof, since its scores are not smoothed.
        is_proof = (np.bincount(trees, beyond) >= LEAST_PROOF) | self._is_published
        if not (is_kept & is_proof & (sizes >= _LEAST_LARGEST)).any():
            return VesselResult.nothing(only_noise(evidence.options.dark))
        stays = is_kept[trees]
        return VesselResult(self._in_scan(members[stays]), (is_kept.cumsum() - 1)[trees[stays]])
