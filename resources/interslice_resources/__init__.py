"""The icon, the style sheet, the cohort's page, display presets and colour maps."""

from pathlib import Path

FOLDER = Path(__file__).parent
