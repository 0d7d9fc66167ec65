"""Fills all the gaps of some structures."""

from collections import defaultdict

from interslice.interpolation.methods import fill_gap
from interslice.interpolation.parameters import DEFAULT_PARAMETERS, FillParameters
from interslice.interpolation.registration import Registration
from interslice.model.document import Document
from interslice.model.gaps import FilledSlice
from interslice.model.structure import Structure
from interslice.progress import Progress, Steps
from interslice.segmentation import Segmentation


def fill_structures(
    registration: Registration,
    structures: list[Structure],
    parameters: FillParameters = DEFAULT_PARAMETERS,
) -> Steps[Segmentation]:
    """Fill every gap of the structures. Its progress counts the slices."""
    document = Document({structure.label: structure for structure in structures}).with_links()
    structures = list(document.structures.values())
    gaps = [(structure.label, gap) for structure in structures for gap in structure.gaps]
    # In slice order, the labels share registrations and scores before the caches drop them.
    gaps.sort(key=lambda item: (item[1].axis, item[1].first))
    slices: dict[int, list[FilledSlice]] = defaultdict(list)
    done, total = 0, sum(len(gap.planes) for _, gap in gaps)
    for label, gap in gaps:
        for filled in fill_gap(registration, gap, parameters):
            if filled:
                slices[label].append(filled)
                done += 1
            yield Progress("Filling", done, total) if filled else None
    by_label = {
        structure.label: structure.with_filled_slices(slices[structure.label])
        for structure in structures
    }
    return Segmentation(Document(by_label), registration.volume.grid)
