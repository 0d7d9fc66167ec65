"""Loads the OpenCL drivers into this process, and leaves its environment as it was."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import pyopencl as cl

_AFFINITY = "POCL_AFFINITY"
_load_lock = threading.Lock()


def opencl_devices() -> list[cl.Device]:
    """Return the devices of every driver. A device's place in this list is its number."""
    with _load_lock:
        _load_drivers()
    return _query_devices()


@cache
def _load_drivers() -> None:
    with _pinning_pocl_threads():
        _query_devices()


def _query_devices() -> list[cl.Device]:
    devices: list[cl.Device] = []
    with suppress(cl.Error):  # This is how the loader says that no driver is installed.
        for platform in cl.get_platforms():
            with suppress(cl.Error):  # A driver whose hardware is absent must not hide the others.
                devices += platform.get_devices()
    return devices


@contextmanager
def _pinning_pocl_threads() -> Iterator[None]:
    """Have a PoCL that starts within the block pin each of its threads to a core.

    Otherwise Linux often wakes the threads on one core, and a short kernel ends before they part.
    The threads read the variable as they start, and the first query of devices waits for that.
    """
    if not _should_pin():
        yield
        return
    os.environ[_AFFINITY] = "1"
    try:
        yield
    finally:
        os.environ.pop(_AFFINITY, None)


def _should_pin() -> bool:
    """Return whether the user has left the choice open, and pinning is right here.

    PoCL pins thread n to core n, so it needs a thread for every core, and the use of them all.
    """
    has_all_cores = sys.platform == "linux" and len(os.sched_getaffinity(0)) == os.cpu_count()
    has_thread_limit = any(name.startswith("POCL_") and "COUNT" in name for name in os.environ)
    return has_all_cores and not has_thread_limit and _AFFINITY not in os.environ
