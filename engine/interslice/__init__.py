"""Segment 3D scans from a few drawn slices.

Each name is imported when it is first used, since the libraries behind them are slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interslice.errors import DeviceError, InputError, IntersliceError, OutputError
    from interslice.image.volume import Volume
    from interslice.interpolation.fill import fill
    from interslice.io.curve_file import load_curves
    from interslice.io.export import Export, export, save
    from interslice.io.info import VolumeInfo
    from interslice.io.load import convert, info, load
    from interslice.io.load_labels import load_labels
    from interslice.measure.statistics import Statistics, stats
    from interslice.mesh.mesh import Mesh
    from interslice.segmentation import Segment, Segmentation
    from interslice.vessels.segment import Vessels, segment_vessels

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

_NAMES_BY_MODULE = {
    "errors": ("DeviceError", "InputError", "IntersliceError", "OutputError"),
    "io.export": ("Export", "export", "save"),
    "interpolation.fill": ("fill",),
    "io.load_labels": ("load_labels",),
    "io.load": ("convert", "info", "load"),
    "io.info": ("VolumeInfo",),
    "io.curve_file": ("load_curves",),
    "measure.statistics": ("Statistics", "stats"),
    "mesh.mesh": ("Mesh",),
    "segmentation": ("Segment", "Segmentation"),
    "vessels.segment": ("Vessels", "segment_vessels"),
    "image.volume": ("Volume",),
}

if not TYPE_CHECKING:  # Or a checker would take any misspelt name for a real one.

    def __getattr__(name):
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
