"""Gathers the licences of a Linux bundle's system libraries. Wheels bring theirs as metadata."""

import shutil
import subprocess
from pathlib import Path

from opencl_drivers import LIBRARY


def add_debian_notices(contents: Path, folder: Path) -> None:
    libraries = [*contents.glob("lib*.so*"), *(contents / LIBRARY.parent).glob("lib*.so*")]
    patterns = [f"*/{each.name}" for each in libraries if not each.is_symlink()]
    # It fails for the libraries that no package has, and still lists the others.
    search = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for package in {line.partition(":")[0] for line in search.stdout.splitlines()}:
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt")
