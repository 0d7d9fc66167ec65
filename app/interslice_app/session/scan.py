"""The image that a session is about."""

from pathlib import Path

from interslice.hounsfield import looks_like_ct, shows_bone
from interslice.volume import Volume
from interslice_app.contrast import automatic_window


class Scan:
    """A volume and what is slow to learn about it, to be made off the GUI thread."""

    def __init__(self, volume: Volume, path: Path | None = None) -> None:
        self.volume, self.path = volume, path
        self.is_ct = looks_like_ct(volume)
        self.shows_bone = shows_bone(volume)
        self.window = automatic_window(volume)
