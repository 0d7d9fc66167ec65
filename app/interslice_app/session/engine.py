"""Starts the OpenCL device once, for whichever thread asks first."""

import threading
from contextlib import suppress

from interslice.compute import runtime_for
from interslice.errors import DeviceError
from interslice_kernels.runtime import Runtime

_starting = threading.Lock()


def shared_runtime(device: str | None) -> Runtime:
    with _starting:
        return runtime_for(device)


def start_early(device: str | None) -> None:
    """While the user chooses a scan. A fault comes up again, and is shown, when work needs it."""
    with suppress(DeviceError):
        shared_runtime(device)
