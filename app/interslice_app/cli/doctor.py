"""interslice doctor"""

import subprocess
import sys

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
    print(f"OpenGL\n  {_graphics()}\nOpenCL", flush=True)
    try:
        found = devices.list_devices()
        wanted = devices.match_devices(found, device)
    except devices.NoDeviceError as error:
        raise DeviceError(str(error)) from error
    working = []
    for each in wanted:
        fault = devices.try_device(each)
        working += [] if fault else [each]
        verdict = f"failed: {fault}" if fault else "passed"
        print(f"  {each}\n     self-test {verdict}", flush=True)
    if not working:
        cause = "works" if found else "was found"
        raise DeviceError(f"No OpenCL device {cause}. {devices.INSTALL_ADVICE}")
    print(f"Interslice will use device {working[0].number}.")


def _graphics() -> str:
    if not has_display():
        return "Not tested: there is no display. The command line and Python need none."
    # A child process, because a missing OpenGL crashes VTK.
    command = [sys.executable, "-P", "-m", "interslice_app.views.canvas"]
    child = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if child.returncode:
        return f"Not working, or the display cannot be reached. {_GRAPHICS_ADVICE}"
    return child.stdout.strip()
