"""The slow half of finding vessels, which the sensitivity has no part in."""

from interslice._typing import BoolArray
from interslice.image.box import Box
from interslice.image.volume import Volume
from interslice.progress import Steps
from interslice.vessels.evidence import search_progress
from interslice.vessels.evidence_default import contrast_evidence
from interslice.vessels.evidence_published import published_evidence
from interslice.vessels.icm import IcmSolver
from interslice.vessels.options import Preset, VesselOptions
from interslice.vessels.roi import make_search_roi
from interslice_kernels.runtime import Runtime


def search(
    runtime: Runtime,
    volume: Volume,
    options: VesselOptions,
    mask: BoolArray | None,
    crop: Box | None,
) -> Steps[IcmSolver]:
    """Raises `NoVesselsError` where it is plain before growing that there are none."""
    region = make_search_roi(volume, options, mask, crop)
    yield search_progress(0)
    gather = published_evidence if options.preset is Preset.PUBLISHED else contrast_evidence
    evidence = yield from gather(runtime.recycling(), region, options)
    return IcmSolver(runtime, evidence, volume.shape)
