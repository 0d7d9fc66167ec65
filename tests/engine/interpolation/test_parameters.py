"""The fill's parameters are described, fit the kernels, and reach the code that uses them."""

import numpy as np
import pytest

import phantoms
from benchmarks.fitting.search import with_value
from interslice import Volume
from interslice.image.grid import Axis
from interslice.interpolation.fill import read_structures
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.parameters import DEFAULT_PARAMETERS, get_transition
from interslice.interpolation.registration import Registration
from interslice.model.fill_options import MAX_SEARCH_WIDTH, FillOptions, Method
from interslice_kernels.costs import Transition
from interslice_kernels.parameters import walk_parameters
from interslice_kernels.runtime import MAX_RADIUS

PARAMETERS = {name: (value, info) for name, value, info in walk_parameters(DEFAULT_PARAMETERS)}


def test_each_has_a_meaning_and_a_unit():
    for name, (value, info) in PARAMETERS.items():
        assert info.meaning.endswith("."), name
        assert info.unit, name
        assert info.off != value, name


@pytest.mark.parametrize("method", [Method.REGIONS, Method.PATHS])
def test_the_widest_search_that_a_user_may_ask_for_fits_the_kernels(method):
    transition = get_transition(FillOptions(search_width=MAX_SEARCH_WIDTH), method)
    assert transition.radius == MAX_SEARCH_WIDTH <= MAX_RADIUS


def test_the_users_options_override_the_parameters_of_the_method():
    parameters = with_value(DEFAULT_PARAMETERS, "paths.k_g", 0.3)
    options = FillOptions(k_d=4, search_width=3)
    assert get_transition(options, Method.PATHS, parameters) == Transition(4, 0.3, 3)
    assert get_transition(options, Method.REGIONS, parameters) == Transition(4, 0.1, 3)


def test_every_term_of_the_regions_can_be_turned_off_and_then_changes_the_result(runtime):
    """The ball swells from its end keys, and beyond its middle one."""
    k, j, i = np.ogrid[:25, :128, :128]
    truth = (2.5 * (k - 12)) ** 2 + (j - 60 - k) ** 2 + (i - 64) ** 2 < 23**2
    # A bright band, as of bone, makes the local contrast the registration's intensity unit.
    volume = phantoms.imaged(truth + 40 * (j < 9), (1, 1, 2.5), noise=60)
    keys = Volume(phantoms.only_slices(truth, [3, 6, 21]), grid=volume.grid)
    (structure,) = read_structures(keys, volume.grid, Axis.K, FillOptions())
    registrations = {}

    def find_doubts(parameters):
        own = parameters.registration
        registration = registrations.setdefault(own, Registration(runtime, volume, parameters=own))
        steps = (step for gap in structure.gaps for step in fill_gap(registration, gap, parameters))
        return [filled.doubt for filled in steps if filled]

    default = find_doubts(DEFAULT_PARAMETERS)
    without = {
        name: find_doubts(with_value(DEFAULT_PARAMETERS, name, info.off))
        for name, (_, info) in PARAMETERS.items()
        if info.off is not None
    }
    assert np.isfinite(list(without.values())).all()
    # These act only on a tube that the flows lose, and where the image misleads.
    idle = ["course.max_shortfall", "score.shape_if_misled"]
    assert [name for name, doubts in without.items() if doubts == default] == idle
