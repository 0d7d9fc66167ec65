import ctypes
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from interslice_kernels import devices, old_pocl, selftest
from interslice_kernels.probe import pin_cpu_threads
from pretend_devices import forget_devices

LAPTOP = [
    {"name": "Some CPU", "kind": "cpu", "driver": "a", "power": 90, "own_memory": 0},
    {"name": "Built-in Graphics", "kind": "gpu", "driver": "b", "power": 50, "own_memory": 0},
    {"name": "Card 3000", "kind": "gpu", "driver": "c", "power": 40, "own_memory": 1},
]


class Opened:
    def __init__(self, number):
        self.number, self.name = number, LAPTOP[number]["name"]


@pytest.fixture
def laptop(monkeypatch, tmp_path):
    """Three pretend devices. Opening one gives its number, and `tried` lists the self-tests."""

    class Laptop:
        def __init__(self):
            self.broken, self.tried = set(), []

        def probe(self, *number):
            if not number:
                return f"a chatty driver\n{json.dumps(LAPTOP)}\n", None
            self.tried.append(int(number[0]))
            return "", "it crashed" if self.tried[-1] in self.broken else None

        def open(self, wanted=None):
            """As a new process does."""
            forget_devices(monkeypatch)
            return devices.open_runtime(wanted).number

    pretend = Laptop()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    forget_devices(monkeypatch)
    monkeypatch.setattr(devices, "_probe", pretend.probe)
    monkeypatch.setattr(devices, "opencl_devices", lambda: [0, 1, 2])
    monkeypatch.setattr(devices, "Runtime", Opened)
    return pretend


@pytest.mark.parametrize(("broken", "chosen"), [(set(), 2), ({2}, 1), ({1, 2}, 0)])
def test_the_best_working_device_is_chosen(laptop, broken, chosen):
    laptop.broken = broken
    assert laptop.open() == chosen


@pytest.mark.parametrize(("wanted", "chosen"), [("cpu", 0), ("GPU", 2), ("1", 1), ("built-in", 1)])
def test_a_request_overrides_the_choice(laptop, wanted, chosen):
    assert laptop.open(wanted) == chosen


def test_a_broken_requested_device_is_not_swapped_for_another(laptop):
    laptop.broken = {0}
    with pytest.raises(devices.NoDeviceError, match=r"Some CPU: it crashed.*apt install"):
        laptop.open("cpu")


def test_an_unknown_request_lists_the_devices(laptop):
    with pytest.raises(devices.NoDeviceError, match=r"matches '3000000'.*Card 3000"):
        laptop.open("3000000")


def test_threads_that_ask_at_once_share_one_runtime(laptop, monkeypatch):
    monkeypatch.setattr(devices, "Runtime", lambda n: time.sleep(0.05) or Opened(n))
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(devices.open_runtime, [None] * 4))) == 1


def test_a_pass_is_remembered_until_the_linker_goes(laptop, monkeypatch):
    laptop.open()
    laptop.open()
    assert laptop.tried == [2]
    monkeypatch.setenv("PATH", "")
    laptop.open()
    assert laptop.tried == [2, 2]


@pytest.mark.parametrize(
    ("kernel", "fault"), [("refine_flows", "shift"), ("sweep", "cost"), ("ranked", "ranked")]
)
def test_the_self_test_notices_a_kernel_that_does_nothing(runtime, monkeypatch, kernel, fault):
    assert selftest.self_test(runtime) is None
    enqueue, buffer = runtime._enqueue, runtime.constants
    monkeypatch.setattr(runtime, "_enqueue", lambda name, *a: name == kernel or enqueue(name, *a))
    # Fresh memory could still hold the right answer from the run before.
    monkeypatch.setattr(runtime, "buffer", lambda size: buffer(np.zeros(size, np.uint8)))
    assert fault in selftest.self_test(runtime)


@pytest.mark.parametrize(
    ("cores", "given", "wanted"),
    [
        ({0, 1, 2, 3}, {}, "1"),
        ({2, 3}, {}, None),
        ({0, 1, 2, 3}, {"POCL_MAX_PTHREAD_COUNT": "1"}, None),
        ({0, 1, 2, 3}, {"POCL_AFFINITY": "0"}, "0"),
    ],
)
def test_threads_are_pinned_only_on_a_whole_machine(monkeypatch, cores, given, wanted):
    monkeypatch.setattr(os, "environ", dict(given))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: cores)
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    pin_cpu_threads()
    assert os.environ.get("POCL_AFFINITY") == wanted


def test_the_runtime_from_pip_works_on_this_processor():
    pytest.importorskip("pocl_binary_distribution")
    (device,) = (each for each in devices.list_devices() if each.driver.endswith("3.0-rc2"))
    assert devices.try_device(device) is None


@pytest.mark.parametrize(
    ("build", "processor", "width", "wanted"),
    [
        (old_pocl._PLATFORM, "generic", 16, b"skylake-avx512"),
        (old_pocl._PLATFORM, "generic", 8, b"haswell"),
        (old_pocl._PLATFORM, "generic", 4, None),
        (old_pocl._PLATFORM, "znver3", 8, None),
        ("OpenCL 3.0 PoCL 3.1", "generic", 16, None),
    ],
)
def test_only_that_runtimes_unknown_processor_is_renamed(build, processor, width, wanted):
    record = (ctypes.c_char_p * 100)()
    device = SimpleNamespace(
        platform=SimpleNamespace(version=build),
        version=f"OpenCL 3.0 PoCL HSTR: pthread-x86_64-unknown-linux-gnu-{processor}",
        native_vector_width_float=width,
        int_ptr=ctypes.addressof(record),
    )
    old_pocl.name_the_processor(device)
    assert list(filter(None, record)) == [wanted] * bool(wanted)
