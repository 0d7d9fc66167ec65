"""Icons, styles, window presets and colour tables."""

from pathlib import Path

FOLDER = Path(__file__).parent
