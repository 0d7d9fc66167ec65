"""Builds the bundle for this platform in dist/, and an archive of it."""

import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from cpu_runtime import add_cpu_runtime
from icons import write_icons
from notices import add_debian_notices

_HERE = Path(__file__).resolve().parent
_ROOT = _HERE.parents[1]
_WORK, _DIST = _ROOT / ".bundle" / "work", _ROOT / "dist"
_BUNDLE = _DIST / "interslice"
# Only these are stripped, since strip damages some libraries that were patched for a wheel.
_WORTH_STRIPPING = "libpython*", "_*.so", "python3*/lib-dynload/*.so", "vtkmodules/*.so"


def main() -> None:
    _WORK.mkdir(parents=True, exist_ok=True)
    write_icons(_WORK)
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level=WARN"]
    command += [f"--workpath={_WORK}", f"--distpath={_DIST}", str(_HERE / "interslice.spec")]
    subprocess.run(command, check=True)
    shutil.copy(_ROOT / "LICENSE", _BUNDLE)
    if sys.platform == "linux":
        _complete_for_linux()
    print(_make_archive())


def _complete_for_linux() -> None:
    """Strip the bundle, and add the CPU runtime, the licences and the files for the menu."""
    contents = _BUNDLE / "_internal"
    bulky = [path for pattern in _WORTH_STRIPPING for path in contents.glob(pattern)]
    subprocess.run(["strip", *(path for path in bulky if not path.is_symlink())], check=True)
    add_cpu_runtime(contents)
    add_debian_notices(contents, contents / "licences")
    shutil.copy(_WORK / "interslice.png", _BUNDLE)
    for name in "interslice.desktop", "add-to-menu":
        shutil.copy(_HERE / "linux" / name, _BUNDLE)


def _make_archive() -> str:
    """Pack the bundle in the usual format of this platform, and return the archive's path."""
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    stem = _DIST / f"interslice-{version('interslice')}-{system}-{platform.machine().lower()}"
    if system == "windows":
        return shutil.make_archive(str(stem), "zip", _DIST, _BUNDLE.name)
    if system == "macos":  # Unlike zipfile, ditto keeps the links that the signature covers.
        archive = f"{stem}.zip"
        command = ["ditto", "-c", "-k", "--keepParent", "Interslice.app", archive]
    else:
        archive = f"{stem}.tar.xz"
        command = ["tar", "--owner=0", "--group=0", "-I", "xz -T0 -3", "-cf", archive, _BUNDLE.name]
    subprocess.run(command, cwd=_DIST, check=True)
    return archive


if __name__ == "__main__":
    main()
