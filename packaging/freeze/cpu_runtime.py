"""Copies Debian's PoCL and linker into a Linux bundle.

The PoCL from pip is older, and would need the system's linker.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from opencl_drivers import FOLDER, LIBRARY, LINKER
from system_libraries import is_left_to_system

_SYSTEM = Path("/usr/lib") / str(sysconfig.get_config_var("MULTIARCH"))


def add_cpu_runtime(contents: Path) -> None:
    """Copy the runtime into a folder of its own within `contents`.

    It stays off the bundle's library path, where the system's Mesa would find its LLVM.
    """
    libraries, linker = contents / LIBRARY.parent, contents / LINKER
    _copy_with_libraries(_SYSTEM / LIBRARY.name, contents / LIBRARY, libraries)
    _copy_with_libraries(Path("/usr/bin/ld.bfd"), linker.with_suffix(".bfd"), libraries)
    shutil.copytree(_SYSTEM / "pocl", libraries / "pocl")
    shutil.copy(Path(__file__).parent / "linux" / "ld", linker)
    shutil.copytree("/usr/share/pocl", contents / FOLDER / "share" / "pocl")


def _copy_with_libraries(source: Path, target: Path, libraries: Path) -> None:
    _copy(source, target, libraries)
    listing = subprocess.check_output(["ldd", source], text=True)
    for name, path in re.findall(r"(\S+) => (\S+)", listing):
        if not is_left_to_system(name) and not (libraries / name).exists():
            _copy(Path(path), libraries / name, libraries)


def _copy(source: Path, target: Path, libraries: Path) -> None:
    """Copy a binary, and make it look for its libraries in `libraries`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    search = f"$ORIGIN/{os.path.relpath(libraries, target.parent)}"
    subprocess.run(["patchelf", "--set-rpath", search, target], check=True)
