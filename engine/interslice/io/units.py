"""Understands units of length as files spell them, and replaces voxel steps that are missing."""

import re
import unicodedata

import numpy as np

from interslice._typing import Float64Array

_MILLIMETRES_BY_UNIT = {
    **dict.fromkeys(("km", "kilometer"), 1e6),
    **dict.fromkeys(("m", "meter"), 1e3),
    **dict.fromkeys(("dm", "decimeter"), 100.0),
    **dict.fromkeys(("in", "inch", "inche"), 25.4),
    **dict.fromkeys(("cm", "centimeter"), 10.0),
    **dict.fromkeys(("mm", "millimeter"), 1.0),
    **dict.fromkeys(("um", "μm", "μ", "micron", "micrometer"), 1e-3),
    **dict.fromkeys(("nm", "nanometer"), 1e-6),
    **dict.fromkeys(("a", "angstrom"), 1e-7),
    **dict.fromkeys(("pm", "picometer"), 1e-9),
}


def parse_unit(unit: object) -> float:
    """Return the millimetres in a unit, or 0 if it is no length, such as a pixel."""
    # ImageJ escapes what is not ASCII, as in \u00B5m.
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(unit))
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text).lower()))
    word = letters.replace("metre", "meter")
    return _MILLIMETRES_BY_UNIT.get(word.removesuffix("s") if len(word) > 3 else word, 0)


def repair_steps(steps: Float64Array) -> tuple[Float64Array, bool]:
    """Return the steps with 1 for any that is 0 or not finite, and whether all were given."""
    is_usable = np.isfinite(steps) & (steps != 0)
    return np.where(is_usable, steps, 1.0), bool(is_usable.all())
