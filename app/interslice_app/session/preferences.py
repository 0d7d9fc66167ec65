"""What the window remembers from one start to the next."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import platformdirs

from interslice.errors import OutputError
from interslice.io.atomic import save_text

T = TypeVar("T")
_MAX_RECENT_FILES = 8


class FavouriteDevice(NamedTuple):
    """The device picked in the window. Unlike `--device`, it gives way if it is gone or fails."""

    name: str
    request: str


DevicePreference = str | FavouriteDevice | None
"""What `--device` was given, a favourite, or None for the best that works."""


class Preferences:
    """Reads saved values with care. They are a convenience, so a bad one gives its default."""

    def __init__(self, values: object) -> None:
        self._values: Mapping[str, Any] = values if isinstance(values, Mapping) else {}

    def get(self, name: str, default: T, among: Collection[T] | None = None) -> T:
        """Return a value if it is `among` those allowed or, without them, of the default's type."""
        value = self._values.get(name)
        if among is not None:
            return next((allowed for allowed in among if allowed == value), default)
        return value if isinstance(value, type(default)) else default

    def get_number(self, name: str, default: float, low: float, high: float) -> float:
        value = self._values.get(name)
        return value if isinstance(value, int | float) and low <= value <= high else default

    def get_part(self, name: str) -> "Preferences":
        """Return the values that are nested under `name`."""
        return Preferences(self._values.get(name))


def load_preferences() -> Preferences:
    return Preferences(_read_file())


def save_preferences(**changes: object) -> None:
    """Change some preferences.

    The file is read afresh, since another window may have written it.
    """
    with suppress(OSError, OutputError):
        _get_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save_text(json.dumps(_read_file() | changes, indent=1), _get_path())


def load_favourite_device() -> FavouriteDevice | None:
    saved = load_preferences().get_part("device")
    name = saved.get("name", "")
    return FavouriteDevice(name, saved.get("request", "")) if name else None


def load_recent_files() -> list[Path]:
    listed: list[object] = load_preferences().get("recent", [])
    return [Path(path) for path in listed if isinstance(path, str)]


def add_recent_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *load_recent_files()])
    save_preferences(recent=list(map(str, paths))[:_MAX_RECENT_FILES])


def _get_path() -> Path:
    return platformdirs.user_config_path("interslice") / "window.json"


def _read_file() -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_get_path().read_bytes()))
    return {}
