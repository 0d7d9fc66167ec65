"""Formats numbers for people to read."""

import math

from interslice.io.csv_writer import Cell

_SMALL_VOLUMES = {"nL": 1e-6, "pL": 1e-9, "fL": 1e-12}  # In millilitres.
_MIN_MILLILITRES = 1e-3


def format_number(cell: Cell) -> str:
    """Format a table's cell. A number has four digits, and a large one never has an exponent."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"


def format_volume(millilitres: float) -> str:
    """Format a volume with its unit, which is a smaller one for what a microscope shows."""
    if not 0 < millilitres < _MIN_MILLILITRES:
        return f"{format_number(millilitres)} mL"
    unit = next((unit for unit, size in _SMALL_VOLUMES.items() if millilitres >= size), "fL")
    return f"{format_number(millilitres / _SMALL_VOLUMES[unit])} {unit}"


def count_decimals(span: float) -> int:
    """Return how many decimals it takes to show three significant digits of `span`."""
    return max(0, 2 - math.floor(math.log10(span))) if span else 0


def format_in_span(value: float, span: float) -> str:
    """Format a value with the precision that suits a range as wide as `span`."""
    return f"{value:.{count_decimals(span)}f}"


def format_index(axis: str, index: int) -> str:
    """Format the index of a slice or a voxel. It counts from 0, as the commands take it."""
    return f"{axis} = {index}"
