"""Formats measured amounts for people to read."""

_SMALL_VOLUMES = {"nL": 1e-6, "pL": 1e-9, "fL": 1e-12}  # In millilitres.
_MIN_MILLILITRES = 1e-3


def format_amount(amount: float, digits: int = 4) -> str:
    """Format a number with so many significant digits. A large one never has an exponent."""
    return f"{amount:,.0f}" if abs(amount) >= 10 ** (digits - 1) else f"{amount:.{digits}g}"


def format_volume(millilitres: float, digits: int = 4) -> str:
    """Format a volume with its unit, which is a smaller one for what a microscope shows."""
    if not 0 < millilitres < _MIN_MILLILITRES:
        return f"{format_amount(millilitres, digits)} mL"
    unit = next((unit for unit, size in _SMALL_VOLUMES.items() if millilitres >= size), "fL")
    return f"{format_amount(millilitres / _SMALL_VOLUMES[unit], digits)} {unit}"
