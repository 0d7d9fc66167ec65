"""Shows the OpenCL loader the system's drivers and the Linux bundle's own CPU runtime."""

import os
import sys
from pathlib import Path

# Inside the bundle's _internal. PoCL finds its data two folders above its library.
FOLDER = Path("cpu-runtime")
LIBRARY = FOLDER / "lib" / "native" / "libpocl.so.2"
LINKER = FOLDER / "bin" / "ld"


def use_bundled_cpu_runtime() -> None:
    contents = Path(sys.prefix)
    os.environ["COMPILER_PATH"] = str(contents / LINKER.parent)  # Clang looks here before PATH.
    if "OCL_ICD_VENDORS" in os.environ:  # The user has chosen, or the parent process has.
        return
    drivers = [*_system_drivers(), str(contents / LIBRARY)]
    os.environ["OCL_ICD_FILENAMES"] = ":".join(drivers)
    os.environ["OCL_ICD_VENDORS"] = str(contents / FOLDER)  # It lists no further drivers.


def _system_drivers() -> list[str]:
    """All but PoCL: a second one would register its passes with the same LLVM, which aborts."""
    vendors = Path(os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors")
    listed = [each for each in sorted(vendors.glob("*.icd")) if os.access(each, os.R_OK)]
    drivers = [os.fsdecode(each.read_bytes()).strip() for each in listed]
    drivers += os.environ.get("OCL_ICD_FILENAMES", "").split(":")
    return [each for each in drivers if each and not Path(each).name.startswith("libpocl")]
