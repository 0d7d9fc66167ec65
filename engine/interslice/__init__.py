"""Segment 3D scans from a few drawn slices."""

from interslice.errors import DeviceError, InputError, IntersliceError, OutputError
from interslice.exporting import Export, export, save
from interslice.filling import fill
from interslice.importing import load_labels
from interslice.io import convert, info, load
from interslice.io.entry import VolumeInfo
from interslice.io.json_files import load_curves
from interslice.measures import Statistics, stats
from interslice.mesh import Mesh
from interslice.segmentation import Segment, Segmentation
from interslice.vessels.segmenting import Vessels, segment_vessels
from interslice.volume import Volume

__all__ = [
    "DeviceError",
    "Export",
    "InputError",
    "IntersliceError",
    "Mesh",
    "OutputError",
    "Segment",
    "Segmentation",
    "Statistics",
    "Vessels",
    "Volume",
    "VolumeInfo",
    "convert",
    "export",
    "fill",
    "info",
    "load",
    "load_curves",
    "load_labels",
    "save",
    "segment_vessels",
    "stats",
]
