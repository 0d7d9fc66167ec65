"""The numbers that decide the accuracy of the fill."""

from interslice.model.fill_options import FillOptions, Method
from interslice_kernels.costs import Transition

_REGION_TRANSITION = Transition(k_d=1.5, k_g=0.1, radius=1)
_PATH_TRANSITION = Transition(k_d=0.5, k_g=0.1, radius=2)


def get_transition(options: FillOptions, method: Method) -> Transition:
    """Return the method's own transition cost, with whatever the user has set instead."""
    default = _PATH_TRANSITION if method is Method.PATHS else _REGION_TRANSITION
    radius = int(options.search_width or default.radius)
    return Transition(float(options.k_d or default.k_d), float(options.k_g or default.k_g), radius)
