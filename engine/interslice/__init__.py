"""Segment 3D scans from a few drawn slices."""

from interslice.errors import DeviceError, InputError, IntersliceError, OutputError
from interslice.filling import fill
from interslice.io import load, save
from interslice.volume import Volume

__all__ = [
    "DeviceError",
    "InputError",
    "IntersliceError",
    "OutputError",
    "Volume",
    "fill",
    "load",
    "save",
]
