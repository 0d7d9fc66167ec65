import pytest
from hypothesis import settings

from interslice.compute import runtime_for

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the settings, recovery files or log of another, or of the user."""
    home = tmp_path_factory.mktemp("home")
    for kind in "CONFIG", "STATE", "DATA":
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    return home


@pytest.fixture(scope="session")
def runtime():
    return runtime_for(None)


@pytest.fixture(scope="session")
def themed(qapp):
    from interslice_app.widgets.theme import apply_theme

    apply_theme(qapp)


@pytest.fixture
def user(qtbot, themed):
    """A driver for a fresh window, which must end with no message left unanswered."""
    from PyQt6.QtWidgets import QMessageBox

    from driver import Driver
    from interslice_app.widgets.main_window import MainWindow

    window = MainWindow()
    yield Driver(window)
    unanswered = [box.text() for box in window.findChildren(QMessageBox) if box.isVisible()]
    window.discard_and_close()
    window.deleteLater()
    assert not unanswered
