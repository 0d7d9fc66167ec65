"""Gathers the licences of a Linux bundle's system libraries. Wheels bring theirs as metadata."""

import shutil
import subprocess
from pathlib import Path

from opencl_drivers import LIBRARY


def add_debian_notices(contents: Path, folder: Path) -> None:
    """Copy into `folder` the licence of each Debian package with a library in `contents`."""
    libraries = [*contents.glob("lib*.so*"), *(contents / LIBRARY.parent).glob("lib*.so*")]
    patterns = [f"*/{path.name}" for path in libraries if not path.is_symlink()]
    # It fails for the libraries that no package has, and still lists the others.
    search = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for package in {line.partition(":")[0] for line in search.stdout.splitlines()}:
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt")
