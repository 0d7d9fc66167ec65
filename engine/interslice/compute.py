"""The engine's way to an OpenCL device."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from interslice.errors import DeviceError
from interslice_kernels.devices import NoDeviceError, forget_runtimes, open_runtime
from interslice_kernels.runtime import BufferLimitError, DeviceFault, Runtime


def runtime_for(device: str | None) -> Runtime:
    try:
        return open_runtime(device)
    except NoDeviceError as error:
        raise DeviceError(str(error)) from error


def start_early(device: str | None) -> None:
    """While the user chooses a scan. A fault comes up again, and is shown, when work needs it."""
    with suppress(DeviceError):
        runtime_for(device)


def as_device_error(error: Exception) -> DeviceError | None:
    """For a fault of the device in use, which is then chosen afresh the next time."""
    if isinstance(error, BufferLimitError):
        return DeviceError(str(error))
    if not isinstance(error, DeviceFault):
        return None
    forget_runtimes()
    lost = DeviceError(f"The OpenCL device stopped working ({error}).")
    lost.__cause__ = error
    return lost


@contextmanager
def device_errors() -> Iterator[None]:
    try:
        yield
    except (BufferLimitError, DeviceFault) as error:
        raise as_device_error(error) or error from error
