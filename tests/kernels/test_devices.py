"""The best working device is chosen, and its verdict is kept for as long as it holds."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pyopencl as cl
import pytest

from interslice_app.cli.doctor import doctor
from interslice_kernels import devices, probe, verdicts
from interslice_kernels.runtime import choose_lanes
from pretend_devices import Laptop

CPU, GPU = cl.device_type.CPU, cl.device_type.GPU


@pytest.fixture
def laptop(monkeypatch, tmp_path):
    return Laptop(monkeypatch, tmp_path)


@pytest.mark.parametrize(("broken", "chosen"), [(set(), 2), ({2}, 1), ({1, 2}, 0)])
def test_the_best_working_device_is_chosen(laptop, broken, chosen):
    laptop.broken = broken
    assert laptop.open() == chosen


@pytest.mark.parametrize(("text", "chosen"), [("cpu", 0), ("GPU", 2), ("1", 1), ("built-in", 1)])
def test_a_request_overrides_the_choice(laptop, text, chosen):
    assert laptop.open(text) == chosen


def test_a_broken_requested_device_is_not_swapped_for_another(laptop):
    laptop.broken = {0}
    with pytest.raises(devices.NoDeviceError, match=r"Some CPU: it crashed.*apt install"):
        laptop.open("cpu")


def test_an_unknown_request_lists_the_devices(laptop):
    with pytest.raises(devices.NoDeviceError, match=r"matches '3000000'.*Card 3000"):
        laptop.open("3000000")


def test_threads_that_ask_at_once_share_one_runtime(laptop, monkeypatch):
    def ask(index):
        has_asked[index].set()
        return devices.open_runtime()

    def start_once_all_have_asked(number):
        assert all(event.wait(60) for event in has_asked)
        return laptop.start(number)

    has_asked = [threading.Event() for _ in range(4)]
    monkeypatch.setattr(devices, "Runtime", start_once_all_have_asked)
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(ask, range(4)))) == 1


def test_a_pass_is_remembered_until_the_linker_goes(laptop, monkeypatch):
    laptop.open()
    laptop.open()
    assert laptop.tried == [2]
    monkeypatch.setenv("PATH", "")
    laptop.open()
    assert laptop.tried == [2, 2]


def test_a_failure_is_remembered_for_a_day(laptop, monkeypatch):
    laptop.broken = {2}
    assert (laptop.open(), laptop.open(), laptop.tried) == (1, 1, [2, 1])
    laptop.broken, tomorrow = set(), time.time() + 25 * 60 * 60
    assert laptop.open() == 1
    monkeypatch.setattr(verdicts, "time", SimpleNamespace(time=lambda: tomorrow))
    assert laptop.open() == 2


@pytest.mark.parametrize("change", ["linker", "driver", "doctor", "request"])
def test_a_failed_device_is_tested_again_after_a_change(laptop, monkeypatch, change):
    laptop.broken = {2}
    assert laptop.open() == 1
    laptop.broken = set()
    if change == "linker":
        monkeypatch.setenv("PATH", "")
    elif change == "driver":
        laptop.described[2]["driver"] = "newer"
    elif change == "doctor":
        monkeypatch.setenv("DISPLAY", "")
        doctor()
    else:
        assert laptop.open("card") == 2
    assert laptop.open() == 2


def test_remembered_failures_lock_nobody_out(laptop):
    laptop.broken = {0, 1, 2}
    with pytest.raises(devices.NoDeviceError):
        laptop.open()
    laptop.broken = {1, 2}
    assert devices.open_runtime().number == 0


def test_a_cache_that_cannot_be_written_only_costs_tests(laptop, tmp_path):
    (tmp_path / "interslice").write_text("A file is in the folder's way.")
    laptop.broken = {2}
    assert (laptop.open(), laptop.open(), laptop.tried) == (1, 1, [2, 1, 2, 1])


def test_a_device_is_found_for_its_test_after_an_earlier_one_has_dropped_out(runtime, monkeypatch):
    monkeypatch.setattr(probe, "_plan_compilers", lambda _: [])
    past_the_last = str(len(probe.opencl_devices()))
    assert probe.check_device(past_the_last, runtime.name) is None
    assert probe.check_device("0", "Card 3000") == "it is no longer there"


def pretend_cl_device(platform, kind=CPU, width=1, cores=1, clock=0):
    return SimpleNamespace(
        name="Device",
        platform=SimpleNamespace(name=platform),
        driver_version="1",
        type=kind,
        native_vector_width_float=width,
        max_compute_units=cores,
        max_clock_frequency=clock,
        host_unified_memory=True,
    )


@pytest.mark.parametrize(
    ("platform", "kind", "width", "lanes"),
    [("rusticl", CPU, 1, 1), ("PoCL", CPU, 1, 4), ("PoCL", CPU, 8, 8), ("Other", GPU, 4, 1)],
)
def test_the_wide_form_is_for_cpus_but_not_for_rusticl(platform, kind, width, lanes):
    assert choose_lanes(pretend_cl_device(platform, kind, width)) == lanes


def test_rusticl_on_a_cpu_comes_after_the_feeblest_pocl(laptop):
    both = pretend_cl_device("rusticl", cores=8, clock=300), pretend_cl_device("PoCL")
    laptop.described = [probe.describe_device(device) for device in both]
    assert laptop.open() == 1
