"""Points the OpenCL loader at the system's drivers and the Linux bundle's own CPU runtime."""

import os
import sys
from pathlib import Path

# These lie within the bundle's _internal. PoCL finds its data two folders above its library.
FOLDER = Path("cpu-runtime")
LIBRARY = FOLDER / "lib" / "native" / "libpocl.so.2"
LINKER = FOLDER / "bin" / "ld"


def use_bundled_cpu_runtime() -> None:
    """Set the loader's variables, for this process and its children."""
    contents = Path(sys.prefix)
    os.environ["COMPILER_PATH"] = str(contents / LINKER.parent)  # Clang looks here before PATH.
    if "OCL_ICD_VENDORS" in os.environ:  # The user has chosen, or the parent process has.
        return
    drivers = [*_list_system_drivers(), str(contents / LIBRARY)]
    os.environ["OCL_ICD_FILENAMES"] = ":".join(drivers)
    os.environ["OCL_ICD_VENDORS"] = str(contents / FOLDER)  # It lists no further drivers.


def _list_system_drivers() -> list[str]:
    """Return the system's drivers, other than PoCL.

    A second PoCL would register its passes with the same LLVM, which then aborts.
    """
    vendors = Path(os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors")
    listed = [path for path in sorted(vendors.glob("*.icd")) if os.access(path, os.R_OK)]
    drivers = [os.fsdecode(path.read_bytes()).strip() for path in listed]
    drivers += os.environ.get("OCL_ICD_FILENAMES", "").split(":")
    return [driver for driver in drivers if driver and not Path(driver).name.startswith("libpocl")]
