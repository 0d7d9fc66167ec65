"""Chooses the method that fills a gap."""

from interslice.curves.spline import Kind
from interslice.interpolation.neighbours import fill_with_neighbours
from interslice.interpolation.parameters import DEFAULT_PARAMETERS, FillParameters
from interslice.interpolation.paths import fill_line_by_paths, fill_region_by_paths
from interslice.interpolation.registration import Registration
from interslice.interpolation.results import cut_slices
from interslice.interpolation.shape import fill_line_by_shape, fill_region_by_shape
from interslice.interpolation.solver import solve_gap
from interslice.model.fill_options import Method
from interslice.model.gaps import FillSteps, Gap, LineGap, OpenGap, RegionGap


def fill_gap(
    registration: Registration, gap: Gap, parameters: FillParameters = DEFAULT_PARAMETERS
) -> FillSteps:
    """Yield each slice between a gap's keys, and None wherever the work can be paused before."""
    if isinstance(gap, LineGap):
        if gap.fill_options.method_for(gap.curves[0].kind) is Method.SHAPE:
            return fill_line_by_shape(gap, parameters)
        return fill_line_by_paths(registration, gap, parameters)
    assert isinstance(gap, RegionGap)
    if gap.links:
        return fill_with_neighbours(registration, gap, parameters)
    method = gap.fill_options.method_for(Kind.REGION)
    if isinstance(gap, OpenGap):
        return _solve(registration, gap, parameters)
    if method is Method.SHAPE:
        steps = fill_region_by_shape(registration, gap, parameters)
    # A slice on which the structure has ended has no curve for paths to reach.
    elif method is Method.PATHS and gap.start.area and gap.end.area:
        steps = fill_region_by_paths(registration, gap, parameters)
    else:
        return _solve(registration, gap, parameters)
    return _solve(registration, gap, parameters, steps) if gap.crossing or gap.clicks else steps


def _solve(
    registration: Registration,
    gap: RegionGap,
    parameters: FillParameters,
    first_fill: FillSteps | None = None,
) -> FillSteps:
    for scored in solve_gap(registration, gap, parameters, first_fill):
        yield from cut_slices(registration, gap, scored, parameters) if scored else [None]
