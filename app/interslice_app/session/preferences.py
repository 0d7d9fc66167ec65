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
SWITCHES = "heat", "volume", "paths", "table"
"""The fields of a `Display` that are on or off."""
_MOST_RECENT = 8


class Favourite(NamedTuple):
    """The device picked in the window. Unlike `--device`, it gives way if it is gone or fails."""

    name: str
    request: str


DeviceWish = str | Favourite | None
"""What `--device` was given, a favourite, or None for the best that works."""


class Preferences:
    """Values that are a convenience, so one that does not fit gives way to its default."""

    def __init__(self, values: object) -> None:
        self._values: Mapping[str, Any] = values if isinstance(values, Mapping) else {}

    def get(self, name: str, default: T, among: Collection[T] | None = None) -> T:
        value = self._values.get(name)
        if among is not None:
            return next((each for each in among if each == value), default)
        return value if isinstance(value, type(default)) else default

    def number(self, name: str, default: float, low: float, high: float) -> float:
        value = self._values.get(name)
        return value if isinstance(value, int | float) and low <= value <= high else default

    def part(self, name: str) -> "Preferences":
        return Preferences(self._values.get(name))


def preferences() -> Preferences:
    return Preferences(_stored())


def remember(**changes: object) -> None:
    """The file is read afresh, since another window may have written it."""
    with suppress(OSError, OutputError):
        _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save_text(json.dumps(_stored() | changes, indent=1), _path())


def favourite_device() -> Favourite | None:
    saved = preferences().part("device")
    name = saved.get("name", "")
    return Favourite(name, saved.get("request", "")) if name else None


def recent_files() -> list[Path]:
    listed: list[object] = preferences().get("recent", [])
    return [Path(each) for each in listed if isinstance(each, str)]


def add_recent(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    remember(recent=list(map(str, paths))[:_MOST_RECENT])


def _path() -> Path:
    return platformdirs.user_config_path("interslice") / "window.json"


def _stored() -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_path().read_bytes()))
    return {}
