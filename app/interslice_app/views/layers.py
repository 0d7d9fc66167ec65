"""Turns the session into what one slice view shows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor
from scipy import ndimage

from interslice.grid import Grid
from interslice.masks import SliceMask, box_around
from interslice.planes import Plane, section
from interslice.surfaces.prediction import Prediction
from interslice.surfaces.resampling import Lattice
from interslice_app.session.display import Look
from interslice_app.session.state import Session
from interslice_resources.tables import HEAT

_TINT_OPACITY = {Look.BOTH: 56, Look.TINT: 100}
_COLD, _HOT = HEAT[0][0], HEAT[-1][0]


@dataclass(frozen=True, eq=False)
class Overlay:
    """Colours with opacity, on a lattice over the slice."""

    rgba: NDArray[np.uint8]
    lattice: Lattice


@dataclass(frozen=True)
class Section:
    """One structure on the slice. It is not outlined where a curve or a line stands for that."""

    name: str
    colour: str
    mask: SliceMask
    is_outlined: bool


def sections(session: Session, plane: Plane) -> dict[int, Section]:
    found, document = {}, session.document
    for each in session.shown:
        mask = SliceMask.of(section(document.shown_masks(each), session.grid, plane))
        is_drawn = plane in each.keys and document.is_plain(each) and not each.voxels
        is_line = plane in each.lines and each.is_bare
        if mask.area:
            found[each.label] = Section(each.name, each.colour, mask, not (is_drawn or is_line))
    return found


def predictions_in(session: Session, plane: Plane) -> tuple[Prediction, ...]:
    """The cost field on a slice. After a first curve, other views show it streaming edge-on."""
    if not session.shows_prediction:
        return ()
    predictions = session.background.predictions
    if plane in predictions:
        return (predictions[plane],)
    if len(session.structure.keys) != 1 or session.structure.ends:
        return ()
    return tuple(each for where, each in predictions.items() if where.axis is not plane.axis)


def tint(shown: list[Section], look: Look) -> Overlay | None:
    if not shown or look is Look.OUTLINE:
        return None
    box = box_around([each.mask for each in shown])
    packed = np.zeros(box.shape, np.uint32)
    for each in sorted(shown, key=lambda each: -each.mask.area):
        rgba = np.array([*ImageColor.getrgb(each.colour), _TINT_OPACITY[look]], np.uint8)
        packed[each.mask.within(box)] = rgba.view(np.uint32)[0]
    return Overlay(packed[..., None].view(np.uint8), Lattice(box.shape, (box.top, box.left)))


def heat(predictions: tuple[Prediction, ...], plane: Plane, grid: Grid) -> Overlay | None:
    if not predictions:
        return None
    if predictions[0].plane == plane:
        values, lattice = predictions[0].heat.astype(np.float32), predictions[0].lattice
    else:
        values = _edge_on(predictions, plane, grid)
        lattice = Lattice(grid.slice_shape(plane.axis))
    stops, *channels = np.transpose(HEAT)
    table = [np.interp(np.linspace(_COLD, _HOT, 256), stops, each) for each in channels]
    index = np.clip((values - _COLD) * (255 / (_HOT - _COLD)), 0, 255).astype(np.uint8)
    return Overlay(np.transpose(table).astype(np.uint8)[index], lattice)


def _edge_on(predictions: tuple[Prediction, ...], cut: Plane, grid: Grid) -> NDArray[np.float32]:
    """Where a crossing slice passes through a stack of predictions from one key."""
    axis, lattice = predictions[0].plane.axis, predictions[0].lattice
    (along,) = (each for each in axis.in_plane if each is not cut.axis)
    fixed, free = (1, 0) if cut.axis is axis.in_plane[0] else (0, 1)
    values = np.full((grid.count(axis), grid.count(along)), _COLD, np.float32)
    at = int((cut.slice + 0.5 - lattice.corner[fixed]) // lattice.step[fixed])
    if 0 <= at < lattice.shape[fixed]:
        rows = np.array([each.heat.take(at, fixed) for each in predictions], np.float32)
        start, length = int(lattice.corner[free]), round(lattice.shape[free] * lattice.step[free])
        rows = ndimage.zoom(
            rows, (1, length / rows.shape[1]), order=1, mode="nearest", grid_mode=True
        )
        values[[each.plane.slice for each in predictions], start : start + length] = rows
    return values.T if axis is cut.axis.in_plane[0] else values
