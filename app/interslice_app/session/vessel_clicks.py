"""What the user's clicks on the vessels mean, given what was on screen when each was made."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from interslice._typing import BoolArray, Voxel
from interslice.image.volume import Volume
from interslice.vessels.result import VesselResult
from interslice.vessels.tree_selection import TreeSelection, TreeSelector, find_nearest_voxel


class VesselClick(NamedTuple):
    """A click that `keeps` what is at a voxel or removes it. A seed also guides the search."""

    voxel: Voxel
    keeps: bool
    is_seed: bool = False


@dataclass(frozen=True)
class VesselClicks:
    """All clicks so far.

    `only_clicked` says that the trees without a click are left out. It is None until the user has
    shown which is wanted, and all trees are kept until then.
    """

    clicks: tuple[VesselClick, ...] = ()
    only_clicked: bool | None = None

    @property
    def seeds(self) -> tuple[Voxel, ...]:
        return tuple(click.voxel for click in self.clicks if click.is_seed)

    def with_click(self, click: VesselClick) -> "VesselClicks":
        return replace(self, clicks=(*self.clicks, click))

    def without(self, *clicks: VesselClick) -> "VesselClicks":
        return replace(self, clicks=tuple(click for click in self.clicks if click not in clicks))

    def turn_over(self, click: VesselClick) -> "VesselClicks":
        """Return the clicks after the opposite click on a mark.

        A seed is only taken back, since a cross in its place could hit the tree that it joined.
        """
        rest = self.without(click)
        return rest if click.is_seed else rest.with_click(VesselClick(click.voxel, not click.keeps))

    def with_some_seed(self) -> "VesselClicks":
        """Return the clicks with the first that keeps as a seed, unless there is a seed already."""
        first = next((click for click in self.clicks if click.keeps), None)
        if self.seeds or not first:
            return self
        clicks = tuple(click._replace(is_seed=click is first) for click in self.clicks)
        return replace(self, clicks=clicks)

    def single_out(self, voxel: Voxel) -> "VesselClicks":
        """Return the clicks after one that keeps what is kept anyway, and so wants only that."""
        chosen = self.with_click(VesselClick(voxel, keeps=True))
        return replace(chosen, only_clicked=True) if self.only_clicked is None else chosen

    def bring_back(self, voxel: Voxel, found: VesselResult, volume: Volume) -> "VesselClicks":
        """Return the clicks after one that keeps a voxel of `found` which was left out.

        A tree that was removed comes back whole. In a parted tree, only a cross in the same chamber
        or stretch of vessel is withdrawn. The others stay, so that the click just moves the cut.
        """
        tree = _find_tree(found, voxel, volume)
        on_tree = [click for click in self.clicks if _find_tree(found, click.voxel, volume) == tree]
        crosses = [click for click in on_tree if not click.keeps]
        if len(crosses) < len(on_tree):
            crosses = [cross for cross in crosses if _sees(voxel, cross.voxel, found, volume)]
        return self.without(*crosses).with_click(VesselClick(voxel, keeps=True))

    def select(self, selector: TreeSelector, volume: Volume) -> BoolArray:
        """Return for each voxel of the selector's result whether it is kept."""
        found = selector.result
        assert found.trees is not None
        is_kept = selector.select([TreeSelection(voxel, keeps) for voxel, keeps, _ in self.clicks])
        trees = {_find_tree(found, click.voxel, volume) for click in self.clicks}
        is_clicked = np.isin(found.trees, [tree for tree in trees if tree is not None])
        return np.where(is_clicked, is_kept, not self.only_clicked)


def _find_tree(found: VesselResult, voxel: Voxel, volume: Volume) -> int | None:
    position = find_nearest_voxel(found, voxel, volume)
    return None if position is None or found.trees is None else int(found.trees[position])


def _sees(start: Voxel, end: Voxel, found: VesselResult, volume: Volume) -> bool:
    """Return whether the straight line between two voxels stays inside the vessels."""
    count = int(np.abs(np.subtract(end, start)).max()) + 1
    line = np.rint(np.linspace(start, end, count)[1:-1]).astype(np.intp)
    return bool(
        np.isin(np.ravel_multi_index(tuple(line.T[::-1]), volume.shape), found.indices).all()
    )
