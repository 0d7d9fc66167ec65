"""The engine's way to an OpenCL device."""

from interslice.errors import DeviceError
from interslice_kernels.devices import NoDeviceError, open_runtime
from interslice_kernels.runtime import Runtime


def runtime_for(device: str | None) -> Runtime:
    try:
        return open_runtime(device)
    except NoDeviceError as error:
        raise DeviceError(str(error)) from error
