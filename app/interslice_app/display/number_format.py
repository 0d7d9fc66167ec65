"""Formats numbers for people to read."""

import math

from interslice.amounts import format_amount
from interslice.io.csv_writer import Cell


def format_number(cell: Cell) -> str:
    """Format a table's cell. A number has four digits, and a large one never has an exponent."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    return format_amount(cell)


def count_decimals(span: float) -> int:
    """Return how many decimals it takes to show three significant digits of `span`."""
    return max(0, 2 - math.floor(math.log10(span))) if span else 0


def format_in_span(value: float, span: float) -> str:
    """Format a value with the precision that suits a range as wide as `span`."""
    return f"{value:.{count_decimals(span)}f}"


def format_index(axis: str, index: int) -> str:
    """Format the index of a slice or a voxel. It counts from 0, as the commands take it."""
    return f"{axis} = {index}"
