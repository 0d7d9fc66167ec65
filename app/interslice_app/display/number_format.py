"""Numbers as people read them."""

import math

from interslice.io.csv_writer import Cell


def format_number(cell: Cell) -> str:
    """A number to four digits, and never with an exponent when it is large."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"


def decimals(span: float) -> int:
    """Enough of them to show three digits of `span`."""
    return max(0, 2 - math.floor(math.log10(span))) if span else 0


def in_span(value: float, span: float) -> str:
    return f"{value:.{decimals(span)}f}"


def index_text(axis: str, index: int) -> str:
    """A slice, or one of a voxel's coordinates, counted from 0 as a command takes it."""
    return f"{axis} = {index}"
