"""Draws the icon in the format of each platform."""

from pathlib import Path

from PIL import ImageQt
from PyQt6.QtCore import QSize
from PyQt6.QtGui import QImageReader

from interslice_resources import FOLDER


def write_icons(folder: Path) -> None:
    reader = QImageReader(str(FOLDER / "icon.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    image = ImageQt.fromqimage(reader.read())
    image.resize((256, 256)).save(folder / "interslice.png")
    image.save(folder / "interslice.ico")
    image.save(folder / "interslice.icns")
