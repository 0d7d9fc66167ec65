"""The log of faults. It holds where they happened, and no text that could come from a scan."""

import logging
import traceback
from contextlib import closing, suppress
from datetime import datetime
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs

from interslice.errors import DeviceError

_MAX_BYTES = 2**20


def get_log_path() -> Path:
    return platformdirs.user_log_path("interslice") / "errors.log"


def log_error(error: BaseException) -> None:
    """Append the tracebacks of an error and of its cause to the log.

    A message can quote a patient's tags or folder, so only that of a device's error is kept.
    """
    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S} Interslice {version('interslice')}\n"]
    for exception in filter(None, (error, error.__cause__)):
        message = f": {exception}" if isinstance(exception, DeviceError) else ""
        lines += [
            *traceback.format_tb(exception.__traceback__),
            f"{type(exception).__name__}{message}\n",
        ]
    with suppress(OSError):  # The fault is on screen either way.
        get_log_path().parent.mkdir(parents=True, exist_ok=True)
        with closing(RotatingFileHandler(get_log_path(), "a", _MAX_BYTES, 1, "utf-8")) as file:
            file.emit(logging.makeLogRecord({"msg": "".join(lines)}))
