"""Sorts voxels into connected trees, at a cost that follows the vessels and not the scan."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def label_trees(indices: NDArray[np.intp], shape: tuple[int, ...]) -> NDArray[np.intp]:
    """A number from 0 for each ascending flat index. Voxels that share a corner are joined."""
    if not len(indices):
        return indices
    row, plane = shape[2] + 1, (shape[2] + 1) * (shape[1] + 1)
    k, j, i = np.unravel_index(indices, shape)
    places = k * plane + j * row + i  # With a spare row and column, nothing wraps around.
    is_first = np.diff(places, prepend=-2) > 1
    starts, ends = places[is_first], places[np.roll(is_first, -1)]
    these, those = [], []
    for step in row, plane - row, plane, plane + row:
        first = np.searchsorted(ends, starts + step - 1)
        counts = np.searchsorted(starts, ends + step + 1, "right") - first
        these.append(np.repeat(np.arange(len(starts)), counts))
        those.append(np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum()))
    links = np.concatenate(these), np.concatenate(those)
    graph = sparse.coo_array((np.ones(len(links[0]), bool), links), shape=(len(starts),) * 2)
    _, numbers = connected_components(graph, directed=False)
    return np.asarray(numbers[is_first.cumsum() - 1], np.intp)
