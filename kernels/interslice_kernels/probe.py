"""The child process in which drivers are tried, since a bad one can end the process that loads it.

With no argument it prints the devices as JSON. With a device's number and name it runs the
self-test.
"""

import json
import os
import sys

import pyopencl as cl

from interslice_kernels.old_pocl import name_the_processor
from interslice_kernels.runtime import Runtime, summary_of
from interslice_kernels.selftest import self_test


def pin_cpu_threads() -> None:
    """Linux often wakes PoCL's threads on one core, and a short kernel ends before they part.

    PoCL pins thread n to core n, which is right only if it has a thread for every core and the
    process may use them all.
    """
    is_whole = sys.platform == "linux" and len(os.sched_getaffinity(0)) == os.cpu_count()
    if is_whole and not any(name.startswith("POCL_") and "COUNT" in name for name in os.environ):
        os.environ.setdefault("POCL_AFFINITY", "1")


def opencl_devices() -> list[cl.Device]:
    pin_cpu_threads()
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # How the loader says that no driver is installed.
        return []
    devices = []
    for platform in platforms:
        try:
            devices += platform.get_devices()
        except cl.Error:  # A driver whose hardware is absent must not hide the others.
            continue
    for device in devices:
        name_the_processor(device)
    return devices


def describe(device: cl.Device) -> dict[str, str | int]:
    is_gpu = device.type & cl.device_type.GPU
    return {
        "name": device.name.strip(),
        "kind": "gpu" if is_gpu else "cpu" if device.type & cl.device_type.CPU else "other",
        "driver": f"{device.platform.name} {device.driver_version}",
        "power": device.max_compute_units * device.max_clock_frequency,
        "own_memory": int(not device.host_unified_memory),
    }


def fault_of(number: int, name: str) -> str | None:
    devices = opencl_devices()
    # The numbers shift when a device drops out, which is just when the next one is tested.
    for device in devices[number::-1]:
        if device.name.strip() == name:
            try:
                return self_test(Runtime(device))
            except cl.Error as error:
                return summary_of(error)
    return "it is no longer there"


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps([describe(device) for device in opencl_devices()]))
    else:
        sys.exit(fault_of(int(sys.argv[1]), sys.argv[2]))
