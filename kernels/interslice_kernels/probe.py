"""The child process in which drivers are tried, since a bad one can end the process that loads it.

With no argument it prints the devices as JSON. With a device's number and name it runs the
self-test. With a share of it to skip as well, it only has the kernels of the rest compiled.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pyopencl as cl

from interslice_kernels.drivers import opencl_devices
from interslice_kernels.runtime import Runtime, lanes_for, summary_of
from interslice_kernels.selftest import self_test
from interslice_kernels.selftest.problems import solve

_MOST_COMPILERS = 4


def describe(device: cl.Device) -> dict[str, str | int]:
    is_gpu = device.type & cl.device_type.GPU
    kind = "gpu" if is_gpu else "cpu" if device.type & cl.device_type.CPU else "other"
    # A CPU that needs the GPU form is far slower than any other, whatever it says of itself.
    is_slow = kind == "cpu" and lanes_for(device) == 1
    power = device.max_compute_units * max(device.max_clock_frequency, 1)
    return {
        "name": device.name.strip(),
        "kind": kind,
        "driver": f"{device.platform.name} {device.driver_version}",
        "power": 0 if is_slow else power,
        "own_memory": int(not device.host_unified_memory),
    }


def command(*arguments: str) -> list[str]:
    # -P keeps files in the working directory from being imported.
    return [sys.executable, "-P", "-m", "interslice_kernels.probe", *arguments]


def fault_of(number: str, name: str, skipped: str | None = None) -> str | None:
    # The numbers shift when a device drops out, which is just when the next one is tested.
    named = [each for each in opencl_devices()[int(number) :: -1] if each.name.strip() == name]
    if not named:
        return "it is no longer there"
    try:
        runtime = Runtime(named[0])
        if skipped:
            list(solve(runtime, float(skipped)))
            return None
        with ExitStack() as helpers:
            for share in _helpers_shares(named[0]):
                words, quiet = command(number, name, str(share)), subprocess.DEVNULL
                helper = helpers.enter_context(subprocess.Popen(words, stdout=quiet, stderr=quiet))
                helpers.callback(helper.kill)
            return self_test(runtime)
    except cl.Error as error:
        return summary_of(error)


def _helpers_shares(device: cl.Device) -> list[float]:
    """PoCL compiles each kernel at its first launch, on one core, into a cache on the disk.

    So helpers, whose values do not count, start further on and leave their kernels in that cache.
    """
    if device.platform.name != "Portable Computing Language":
        return []
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    count = min(cores or 1, _MOST_COMPILERS)
    return [n / count for n in range(1, count)]


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps([describe(device) for device in opencl_devices()]))
    else:
        os.environ["POCL_AFFINITY"] = "0"  # Or all the compilers could be pinned to one core.
        sys.exit(fault_of(*sys.argv[1:]))
