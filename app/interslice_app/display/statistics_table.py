"""The columns of the table of statistics, for the window and the command alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from interslice.amounts import format_volume
from interslice.io.csv_writer import Cell
from interslice.measure.statistics import Statistics
from interslice_app.display.number_format import format_number

_SIZE = {
    "name": "Structure",
    "label": "Label",
    "voxels": "Voxels",
    "volume_ml": "Volume",
    "extent_lr_mm": "L-R, mm",
    "extent_ap_mm": "A-P, mm",
    "extent_si_mm": "S-I, mm",
}
_VALUES = {"mean": "Mean", "sd": "SD", "min": "Min", "max": "Max"}
_AGREEMENT = {"reference_label": "Reference", "dice": "Dice", "hd95_mm": "HD95, mm"}


@dataclass(frozen=True)
class StatisticsTable:
    """A row for each structure. Intensities and agreement have columns only if measured."""

    statistics: Sequence[Statistics]
    has_values: bool = True
    has_reference: bool = False

    @property
    def columns(self) -> dict[str, str]:
        """The title on screen of each column, by its name in a file."""
        values = _VALUES if self.has_values else {}
        return _SIZE | values | (_AGREEMENT if self.has_reference else {})

    @property
    def rows(self) -> list[list[Cell]]:
        return [[getattr(row, name) for name in self.columns] for row in self.statistics]

    @property
    def texts(self) -> list[list[str]]:
        """The rows as people read them. A volume has the unit that suits its size."""
        return [[_format(row, name) for name in self.columns] for row in self.statistics]


def _format(row: Statistics, name: str) -> str:
    value = getattr(row, name)
    return format_volume(value) if name == "volume_ml" else format_number(value)
