"""Keeps the garbage collector from slowing the import of the large libraries."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_libraries() -> Iterator[None]:
    """Pause garbage collection, and exempt from it for good what imports in the block allocate.

    Those objects are never freed, and each full collection would take 0.15 s to look through them.
    """
    module_count = len(sys.modules)
    gc.disable()
    try:
        yield
        if len(sys.modules) > module_count:
            gc.freeze()
    finally:
        gc.enable()
