"""Segment 3D scans from a few drawn slices."""

from interslice.errors import DeviceError, InputError, IntersliceError, OutputError
from interslice.filling import fill
from interslice.io import load, load_curves, save
from interslice.mesh import Mesh
from interslice.segmentation import Segment, Segmentation
from interslice.vessels.segmenting import Vessels, segment_vessels
from interslice.volume import Volume

__all__ = [
    "DeviceError",
    "InputError",
    "IntersliceError",
    "Mesh",
    "OutputError",
    "Segment",
    "Segmentation",
    "Vessels",
    "Volume",
    "fill",
    "load",
    "load_curves",
    "save",
    "segment_vessels",
]
