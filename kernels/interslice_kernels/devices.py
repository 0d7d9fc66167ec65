"""Chooses a device that is known to work, without trusting any driver in this process first."""

import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from interslice_kernels import verdicts
from interslice_kernels.drivers import opencl_devices
from interslice_kernels.probe import command
from interslice_kernels.runtime import DeviceFault, Runtime, summary_of

_PROBE_SECONDS = 120

INSTALL_ADVICE = {
    "win32": "Install your graphics card's driver, or the Intel CPU Runtime for OpenCL.",
    "darwin": "OpenCL is part of macOS, but a virtual machine may have no device for it.",
}.get(
    sys.platform,
    "Install your graphics card's OpenCL driver, or a CPU runtime and its linker "
    "(Debian, Ubuntu: sudo apt install pocl-opencl-icd binutils).",
)


class NoDeviceError(Exception):
    """No device both matches the request and works. The message says what to do."""


@dataclass(frozen=True)
class Device:
    number: int
    name: str
    kind: str
    driver: str
    power: int
    own_memory: int

    def __str__(self) -> str:
        return f"{self.number}: {self.name} ({self.kind.upper()}, {self.driver})"


class _Fault(NamedTuple):
    """A device `is_lost` if it had passed its self-test."""

    cause: str
    is_lost: bool


class _Origin(NamedTuple):
    """A runtime's device, all that its request names, and why lost ones were passed over."""

    device: Device
    candidates: list[Device]
    losses: list[str]


_opening = threading.Lock()
_listed: list[Device] = []
_opened: dict[str | None, Runtime] = {}
_origins: WeakKeyDictionary[Runtime, _Origin] = WeakKeyDictionary()
_set_aside: dict[Device, _Fault] = {}


def list_devices() -> list[Device]:
    """All devices, the most promising first: separate GPUs, built-in GPUs, then the rest."""
    output, fault = _probe()
    if fault:
        raise NoDeviceError(
            f"An OpenCL driver failed while it was loading ({fault}). "
            f"Reinstall or remove it. {INSTALL_ADVICE}"
        )
    described = json.loads(output.splitlines()[-1])
    devices = [Device(number, **fields) for number, fields in enumerate(described)]
    return sorted(devices, key=lambda d: (d.kind != "gpu", -d.own_memory, -d.power))


def known_devices() -> list[Device]:
    """The first list that had any, since loaded drivers keep its numbers if a device drops out."""
    if not _listed:
        _listed[:] = list_devices()
    return list(_listed)


def try_device(device: Device) -> str | None:
    """Run the self-test in a child process, and remember its verdict. Returns the fault, if any."""
    _, fault = _probe(str(device.number), device.name)
    verdicts.remember(device, fault)
    return fault


def known_fault(device: Device) -> str | None:
    """Why a device was set aside in this process, or else why it lately failed its self-test."""
    fault = _set_aside.get(device)
    return fault.cause if fault else verdicts.recent_fault(device)


def matching(devices: list[Device], wanted: str | None) -> list[Device]:
    """The devices that `wanted` names: by number, as `gpu` or `cpu`, or by part of the name."""
    if not wanted:
        return devices
    text = wanted.casefold()
    if text.isdecimal():
        found = [device for device in devices if device.number == int(text)]
    elif text in ("gpu", "cpu"):
        found = [device for device in devices if device.kind == text]
    else:
        found = [device for device in devices if text in device.name.casefold()]
    if devices and not found:
        choices = "; ".join(map(str, devices))
        raise NoDeviceError(f"No OpenCL device matches '{wanted}'. The devices are {choices}.")
    return found


def open_runtime(wanted: str | None = None) -> Runtime:
    """The best working device among those that `wanted` names. All threads get the same one.

    A device that was set aside gets another turn only once all of those have been.
    """
    with _opening:
        runtime = _opened.get(wanted)
        if runtime is None:
            runtime = _opened[wanted] = _open_best(matching(known_devices(), wanted))
        return runtime


def set_aside(runtime: Runtime, error: Exception) -> bool:
    """Stop choosing a runtime's device. Returns whether its request names one that is left to try.

    It takes no lock, so that a window does not wait for another thread's self-test.
    """
    if not (origin := _origins.get(runtime)):
        return False
    _set_aside[origin.device] = _lost(error)
    for wanted, each in _opened.copy().items():
        if _origins[each].device == origin.device:
            _opened.pop(wanted, None)
    return any(each not in _set_aside for each in origin.candidates)


def losses_before(runtime: Runtime) -> list[str]:
    """A clause for each device that this runtime stands in for, because it stopped working."""
    origin = _origins.get(runtime)
    return origin.losses if origin else []


def pardon(wanted: str | None) -> None:
    """Forget every failure of the devices that `wanted` names, so that they are tried again."""
    for device in filter(known_fault, matching(known_devices(), wanted)):
        _set_aside.pop(device, None)
        verdicts.forget(device)
        forget_runtimes()


def forget_runtimes() -> None:
    """Have the device chosen and opened afresh."""
    _opened.clear()


def _open_best(candidates: list[Device]) -> Runtime:
    if all(each in _set_aside for each in candidates):
        for each in candidates:
            _set_aside.pop(each, None)
    left = [each for each in candidates if each not in _set_aside]
    # A remembered failure puts a device last, so it costs nothing while another works, and it
    # locks nobody out.
    for device in sorted(left, key=lambda each: bool(verdicts.recent_fault(each))):
        if not verdicts.has_passed(device) and (cause := try_device(device)):
            _set_aside[device] = _Fault(cause, is_lost=False)
            continue
        try:
            runtime = Runtime(opencl_devices()[device.number])
        except (DeviceFault, IndexError) as error:  # It has been lost since it passed.
            _set_aside[device] = _lost(error)
            continue
        losses = [f"{name} {fault.cause}" for name, fault in _faults(candidates) if fault.is_lost]
        _origins[runtime] = _Origin(device, candidates, losses)
        return runtime
    faults = "; ".join(f"{name}: {fault.cause}" for name, fault in _faults(candidates))
    cause = f"works ({faults})" if candidates else "was found"
    raise NoDeviceError(f"No OpenCL device {cause}. {INSTALL_ADVICE}")


def _lost(error: Exception) -> _Fault:
    cause = "it is no longer there" if isinstance(error, IndexError) else summary_of(error)
    return _Fault(f"stopped working ({cause})", is_lost=True)


def _faults(devices: list[Device]) -> list[tuple[str, _Fault]]:
    return [(each.name, fault) for each in devices if (fault := _set_aside.get(each))]


def _probe(*arguments: str) -> tuple[str, str | None]:
    words = command(*arguments)
    try:
        child = subprocess.run(
            words, capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return "", f"no answer in {_PROBE_SECONDS} seconds"
    if child.returncode == 0:
        return child.stdout, None
    complaints = child.stderr.strip().splitlines()
    return "", complaints[-1] if complaints else f"it crashed with status {child.returncode}"
