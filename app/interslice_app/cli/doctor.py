"""The command `interslice doctor`, which tests OpenGL and the OpenCL devices."""

import subprocess
import sys

from interslice.device import device_errors
from interslice.errors import DeviceError
from interslice_app.cli.common import DeviceOption, has_display
from interslice_kernels import devices

_LINUX_ADVICE = (
    "The window needs OpenGL 3.2 and Qt's system libraries. On Debian and Ubuntu: sudo apt install "
    "libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcursor1"
)
_GRAPHICS_ADVICE = _LINUX_ADVICE if sys.platform == "linux" else "The window needs OpenGL 3.2."


def doctor(device: DeviceOption = None) -> None:
    """List the OpenCL devices and OpenGL, test them, and say what to install."""
    print(f"OpenGL\n  {_check_opengl()}\nOpenCL", flush=True)
    with device_errors():
        found = devices.list_devices()
        requested = devices.match_devices(found, device)
    working = []
    for candidate in requested:
        error = devices.try_device(candidate)
        if not error:
            working.append(candidate)
        verdict = f"failed: {error}" if error else "passed"
        print(f"  {candidate}\n     self-test {verdict}", flush=True)
    if not working:
        cause = "works" if found else "was found"
        raise DeviceError(f"No OpenCL device {cause}. {devices.INSTALL_ADVICE}")
    print(f"Interslice will use device {working[0].number}.")


def _check_opengl() -> str:
    """Return what OpenGL says of itself, or why the window cannot use it."""
    if not has_display():
        return "Not tested: there is no display. The command line and Python need none."
    # This runs in a child process, because a missing OpenGL crashes VTK.
    command = [sys.executable, "-P", "-m", "interslice_app.views.canvas"]
    child = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if child.returncode:
        return f"Not working, or the display cannot be reached. {_GRAPHICS_ADVICE}"
    return child.stdout.strip()
