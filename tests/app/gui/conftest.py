"""A scan, and windows that have it open."""

import itertools

import pytest

import interslice
from interslice_app.session import scheduler
from phantoms import BentTube


@pytest.fixture(scope="session")
def tube():
    return BentTube()


@pytest.fixture
def scan(tube, tmp_path):
    interslice.save(tube.volume, path := tmp_path / "scan.nii.gz")
    return path


@pytest.fixture
def opened(user, scan):
    """The window with the bent tube open."""
    user.open(scan)
    return user


@pytest.fixture
def drawn(opened, tube):
    """The same, with curves on slices 3 and 21, and the latter in view."""
    for k in (3, 21):
        opened.scroll_to(k)
        opened.drag(tube.outline(k))
    opened.settle()
    return opened


@pytest.fixture
def endless_fill():
    """Fills never end until the function returned is called."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduler, "fill_gap", lambda *_: itertools.repeat(None))
        yield patch.undo
