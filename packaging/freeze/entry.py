"""The entry point of a bundle's executables."""

import multiprocessing
import os
import runpy
import sys

from opencl_drivers import use_bundled_cpu_runtime


def main() -> None:
    multiprocessing.freeze_support()
    _replace_missing_streams()
    if sys.platform == "linux":
        use_bundled_cpu_runtime()
    match sys.argv[1:]:
        # For child processes, such as those that try drivers, this program stands in as Python.
        case ["-P", "-m", module, *arguments]:
            sys.argv[1:] = arguments
        case _:
            module = "interslice_app"
    runpy.run_module(module, run_name="__main__")


def _replace_missing_streams() -> None:
    """Give the program a stdout and a stderr, which a windowed one on Windows lacks."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115


if __name__ == "__main__":
    main()
