"""Segment 3D scans from a few drawn slices.

Each name is imported when it is first used, since the libraries behind them are slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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

_NAMES_BY_MODULE = {
    "errors": ("DeviceError", "InputError", "IntersliceError", "OutputError"),
    "exporting": ("Export", "export", "save"),
    "filling": ("fill",),
    "importing": ("load_labels",),
    "io": ("convert", "info", "load"),
    "io.entry": ("VolumeInfo",),
    "io.json_files": ("load_curves",),
    "measures": ("Statistics", "stats"),
    "mesh": ("Mesh",),
    "segmentation": ("Segment", "Segmentation"),
    "vessels.segmenting": ("Vessels", "segment_vessels"),
    "volume": ("Volume",),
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
