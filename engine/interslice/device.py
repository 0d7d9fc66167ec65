"""The engine's way to an OpenCL device, and on to the next one after a fault."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from interslice.errors import DeviceError
from interslice_kernels import devices
from interslice_kernels.runtime import BufferLimitError, DeviceFault, Runtime, summary_of

_Result = TypeVar("_Result")
_GOING_ON, _WAY_OUT = "Work goes on with the next device.", "Try again, or choose another device."


class DeviceFailure(NamedTuple):
    """What a device's error means for the work. The message of `error` is for the user.

    If the work `can_go_on`, start it again on what `runtime_for` now gives for the same request.
    """

    error: DeviceError
    can_go_on: bool


class DeviceChoice(NamedTuple):
    """`kind` is "gpu", "cpu" or "other", and `request` is the text that chooses it alone.

    `fault` says why it is known to have failed, at work or in its self-test.
    """

    name: str
    kind: str
    request: str
    fault: str | None


def get_runtime(device: str | None) -> Runtime:
    """The best working device of those that `device` names. It may take seconds to test one.

    Those that were set aside are passed over. Once all have been, each gets another turn.
    """
    with _choosing():
        return devices.open_runtime(device)


def list_devices() -> list[DeviceChoice]:
    """All devices, the most promising first. None is tested.

    Before any has been opened, this waits for a child process, and may raise `DeviceError`.
    """
    with _choosing():
        return [
            DeviceChoice(each.name, each.kind, str(each.number), devices.known_fault(each))
            for each in devices.known_devices()
        ]


def retry_devices(device: str | None) -> None:
    """For the user's own choice: have `runtime_for` test those devices again if they failed."""
    with _choosing():
        devices.pardon(device)


def classify_failure(error: Exception, runtime: Runtime) -> DeviceFailure | None:
    """Judge an error of work on a `runtime` from `runtime_for`. None if it is not the device's.

    After a fault the device is set aside for this process: drop the runtime and all that was made
    on it. The work can go on only if the request for that runtime names a device that is left to
    try, and `runtime_for` raises `DeviceError` if that one fails its self-test. A buffer limit is
    no fault, and sets nothing aside. This never waits, so any thread may call it.
    """
    if isinstance(error, BufferLimitError):
        message, can_go_on = str(error), False
    elif isinstance(error, DeviceFault):
        can_go_on = devices.set_aside(runtime, error)
        message = f"The OpenCL device stopped working ({runtime.name}: {summary_of(error)})."
        message += f" {_GOING_ON if can_go_on else _WAY_OUT}"
    else:
        return None
    told = DeviceError(" ".join([*fallback_notes(runtime), message]))
    told.__cause__ = error
    return DeviceFailure(told, can_go_on)


def fallback_notes(runtime: Runtime) -> tuple[str, ...]:
    """A sentence for the user if this runtime stands in for devices that stopped working."""
    losses = " and ".join(devices.losses_before(runtime))
    return (f"The OpenCL device {losses}, so {runtime.name} took over.",) if losses else ()


def with_fallback(
    open_runtime: Callable[[], Runtime], work: Callable[[Runtime], _Result]
) -> tuple[_Result, tuple[str, ...]]:
    """The result of `work` and its `fallback_notes`. After a fault it starts on the next device.

    Nothing is kept from a device that failed, since its last values may already have been wrong.
    """
    while True:
        runtime = open_runtime()
        try:
            return work(runtime), fallback_notes(runtime)
        except (BufferLimitError, DeviceFault) as error:
            setback = classify_failure(error, runtime)
            assert setback
            if not setback.can_go_on:
                raise setback.error from error


@contextmanager
def _choosing() -> Iterator[None]:
    try:
        yield
    except devices.NoDeviceError as error:
        raise DeviceError(str(error)) from error
