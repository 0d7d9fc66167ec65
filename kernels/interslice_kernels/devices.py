"""Chooses a device that is known to work, without trusting any driver in this process first."""

import contextlib
import functools
import hashlib
import json
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from interslice_kernels.probe import opencl_devices
from interslice_kernels.runtime import DeviceFault, Runtime, kernel_source

_PROBE_SECONDS = 120
_opening = threading.Lock()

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


def try_device(device: Device) -> str | None:
    """Run the self-test in a child process, and remember a pass. Returns the fault, if any."""
    _, fault = _probe(str(device.number))
    record = _pass_record(device)
    with contextlib.suppress(OSError):  # With a read-only cache the test just runs every time.
        if fault:
            record.unlink(missing_ok=True)
        else:
            record.parent.mkdir(parents=True, exist_ok=True)
            record.touch()
    return fault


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
    """The best working device among those that `wanted` names. All threads get the same one."""
    with _opening:
        return _open_once(wanted)


def forget_runtimes() -> None:
    """Have the device chosen afresh, as after one is lost."""
    _open_once.cache_clear()


@functools.cache
def _open_once(wanted: str | None) -> Runtime:
    faults = []
    for device in matching(list_devices(), wanted):
        fault = None if _pass_record(device).exists() else try_device(device)
        if not fault:
            try:
                return Runtime(opencl_devices()[device.number])
            except DeviceFault as error:  # It has been lost since it passed.
                fault = str(error)
        faults.append(f"{device.name}: {fault}")
    cause = f"works ({'; '.join(faults)})" if faults else "was found"
    raise NoDeviceError(f"No OpenCL device {cause}. {INSTALL_ADVICE}")


def _pass_record(device: Device) -> Path:
    # PoCL ends the process when it has no linker, so a pass holds only while that stays.
    conditions = (device, sys.prefix, shutil.which("ld"), kernel_source())
    digest = hashlib.sha256(repr(conditions).encode()).hexdigest()
    return platformdirs.user_cache_path("interslice") / "devices" / digest


def _probe(*arguments: str) -> tuple[str, str | None]:
    # -P keeps files in the working directory from being imported.
    command = [sys.executable, "-P", "-m", "interslice_kernels.probe", *arguments]
    try:
        child = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return "", f"no answer in {_PROBE_SECONDS} seconds"
    if child.returncode == 0:
        return child.stdout, None
    complaints = child.stderr.strip().splitlines()
    return "", complaints[-1] if complaints else f"it crashed with status {child.returncode}"
