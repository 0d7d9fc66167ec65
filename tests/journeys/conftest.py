import pytest

import interslice
from phantoms import BentTube


@pytest.fixture(scope="session")
def tube():
    return BentTube()


@pytest.fixture
def opened(user, tube, tmp_path):
    """The window with the bent tube open."""
    interslice.save(tube.volume, tmp_path / "scan.nii.gz")
    user.open(tmp_path / "scan.nii.gz")
    return user


@pytest.fixture
def drawn(opened, tube):
    """The same, with curves on slices 3 and 21, and the latter in view."""
    for k in (3, 21):
        opened.scroll_to(k)
        opened.drag(tube.outline(k))
    opened.settle()
    return opened
