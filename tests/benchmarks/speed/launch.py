"""Runs the `interslice` command, and prints the clock when its window can be used.

That is when the welcome page has been painted or, with an image, its axial slice. The welcome
page takes input while the libraries still load. Only Qt is imported ahead of the command, which
would import it anyway.
"""

import os
import sys
import time

from PyQt6.QtCore import QEvent, QObject, QTimer
from PyQt6.QtWidgets import QApplication


class _Watch(QObject):
    """Reports once the awaited widget has been painted."""

    def eventFilter(self, widget, event):
        awaited = "SliceView" if sys.argv[1:] else "WelcomePage"
        is_painted = event.type() is QEvent.Type.Paint and type(widget).__name__ == awaited
        if is_painted and getattr(widget, "is_revealed", True):
            QTimer.singleShot(0, _report)
        return False


def _report():
    print(time.time(), flush=True)
    os._exit(0)


def _watched_exec(*_, run=QApplication.exec):
    application = QApplication.instance()
    application.installEventFilter(_Watch(application))
    return run()


if __name__ == "__main__":
    QApplication.exec = _watched_exec
    from interslice_app.cli import main

    main()
