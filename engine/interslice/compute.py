"""The engine's way to an OpenCL device."""

from interslice.errors import DeviceError
from interslice_kernels.devices import NoDeviceError, open_runtime
from interslice_kernels.runtime import DeviceFault, Runtime


def runtime_for(device: str | None) -> Runtime:
    try:
        return open_runtime(device)
    except NoDeviceError as error:
        raise DeviceError(str(error)) from error


def as_device_error(error: Exception) -> DeviceError | None:
    """For a fault of the device in use, which is then chosen afresh the next time."""
    if not isinstance(error, DeviceFault):
        return None
    open_runtime.cache_clear()
    lost = DeviceError(f"The OpenCL device stopped working ({error}).")
    lost.__cause__ = error
    return lost
