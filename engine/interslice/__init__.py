"""Segment 3D scans from a few drawn slices.

Arrays are indexed ``[k, j, i]``, points are ``(i, j, k)``, and positions in the patient are RAS
millimetres. `load` reads a scan, `fill` and `segment_vessels` segment it, `stats` measures the
result, and `save` and `export` write it.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, since NumPy, pydicom and
# pyopencl are slow to load.
_get_public_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _get_public_name(name)
