"""Keeps registration, fills and predictions in step with the document, on the compute thread."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import NamedTuple

from interslice.compute import runtime_for
from interslice.grid import Axis
from interslice.masks import SliceMask
from interslice.planes import Plane
from interslice.structures import Filled, Structure
from interslice.surfaces.gaps import Gap
from interslice.surfaces.prediction import Prediction, predict
from interslice.surfaces.regions import fill_gap
from interslice.surfaces.registration import Registration
from interslice.volume import Volume
from interslice_app.jobs import Worker
from interslice_app.session.history import History

_PRECOMPUTE, _PREDICT, _FILL = range(3)


class Progress(NamedTuple):
    """A total of 0 means that it is not known."""

    title: str
    done: int = 0
    total: int = 0


class _Seed(NamedTuple):
    """An outermost key, and the way that its cost field streams."""

    plane: Plane
    mask: SliceMask
    direction: int


class Background:
    def __init__(
        self,
        volume: Volume,
        device: str | None,
        history: History,
        on_error: Callable[[Exception], object],
    ) -> None:
        self._volume, self._device, self._history = volume, device, history
        self._on_error = on_error
        self.worker = Worker("compute", self._fail)
        self.device_name: str | None = None
        self._streams: dict[_Seed, dict[Plane, Prediction]] = {}
        self._filling = self._registering = Progress("")
        self._precomputed: Axis | None = None
        self.is_stopped = False

    @property
    def is_filling(self) -> bool:
        return self.worker.is_running(_FILL)

    @property
    def is_predicting(self) -> bool:
        return any(map(self.worker.is_running, self._streams))

    @property
    def progress(self) -> Progress | None:
        if self.worker.is_idle:
            return None
        if self.device_name is None:
            return Progress("Starting the engine")
        if self.is_filling:
            return self._filling
        return Progress("Streaming the cost field") if self.is_predicting else self._registering

    @property
    def predictions(self) -> Mapping[Plane, Prediction]:
        return ChainMap(*self._streams.values())

    def precompute(self, around: Plane) -> None:
        """Register the slices along an axis, unless that is already under way or done."""

        def steps() -> Iterator[tuple[int, int]]:
            yield from self._registration.precompute(around)

        def show(counts: tuple[int, int]) -> None:
            self._registering = Progress("Registering slices", *counts)

        if self._precomputed is not around.axis:
            self._precomputed = around.axis
            show((0, 0))
            self.worker.submit(_PRECOMPUTE, steps(), show, priority=_PRECOMPUTE)

    def follow(self, active: Structure, near: Plane) -> None:
        """Start what the document now lacks, and drop what it no longer needs."""
        self.is_stopped = False
        self._fill(active, near)
        seeds = _seeds(active)
        for seed in set(self._streams) - seeds:
            self.worker.cancel(seed)
            del self._streams[seed]
        for seed in seeds - set(self._streams):
            self._streams[seed] = {}
            keep = partial(self._keep_prediction, seed)
            self.worker.submit(seed, self._predict(seed), keep, priority=_PREDICT)

    def stop(self) -> None:
        """Cancel everything. Outdated slices go, so that nothing on screen misleads."""
        for seed in list(filter(self.worker.is_running, self._streams)):
            self.worker.cancel(seed)
            del self._streams[seed]
        self.worker.cancel(_FILL)
        self.worker.cancel(_PRECOMPUTE)
        self._precomputed = None
        document = self._history.document
        for structure in document.structures.values():
            if structure.unfilled_gaps():
                document = document.with_structure(structure.without_outdated())
        self._history.amend(document)
        self.is_stopped = True

    def _fail(self, error: Exception) -> None:
        self.stop()
        self._on_error(error)

    @cached_property
    def _registration(self) -> Registration:
        """For the compute thread only."""
        runtime = runtime_for(self._device)
        self.device_name = runtime.name
        return Registration(runtime, self._volume)

    def _fill(self, active: Structure, near: Plane) -> None:
        def urgency(each: tuple[int, Gap]) -> tuple[bool, bool, int]:
            label, gap = each
            away = max(gap.first - near.slice, near.slice - gap.last)
            return label != active.label, gap.axis is not near.axis, away

        structures = self._history.document.structures
        gaps = [(label, gap) for label, each in structures.items() for gap in each.unfilled_gaps()]
        if not gaps:
            self.worker.cancel(_FILL)
            return
        self._filling = Progress("Filling", 0, sum(len(gap.planes) for _, gap in gaps))
        steps = self._filled_slices(sorted(gaps, key=urgency))
        self.worker.submit(_FILL, steps, self._keep_slice, priority=_FILL)

    def _filled_slices(
        self, gaps: list[tuple[int, Gap]]
    ) -> Iterator[tuple[int, Plane, Filled] | None]:
        for label, gap in gaps:
            for result in fill_gap(self._registration, gap):
                yield result and (label, result[0], Filled(gap, result[1]))

    def _keep_slice(self, result: tuple[int, Plane, Filled]) -> None:
        label, plane, filled = result
        document = self._history.document
        structure = document.structures[label].with_slice(plane, filled)
        self._history.amend(document.with_structure(structure))
        self._filling = self._filling._replace(done=self._filling.done + 1)

    def _predict(self, seed: _Seed) -> Iterator[Prediction]:
        yield from predict(self._registration, *seed)

    def _keep_prediction(self, seed: _Seed, prediction: Prediction) -> None:
        self._streams[seed][prediction.plane] = prediction


def _seeds(structure: Structure) -> set[_Seed]:
    seeds = set()
    for axis in Axis:
        if planes := sorted(plane for plane in structure.keys if plane.axis is axis):
            seeds.add(_Seed(planes[0], structure.keys[planes[0]], -1))
            seeds.add(_Seed(planes[-1], structure.keys[planes[-1]], 1))
    return seeds
