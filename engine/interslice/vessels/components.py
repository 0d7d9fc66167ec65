"""Labels the connected components of a list of voxels, which are the trees of the vessels."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def label_trees(indices: NDArray[np.intp], shape: tuple[int, ...]) -> NDArray[np.intp]:
    """Return the number of its tree, counted from 0, for each of the ascending flat `indices`.

    Voxels that touch at a corner are connected. Runs of voxels along a row are linked in a graph,
    so the time depends on the size of the vessels and not on that of the scan.
    """
    if not len(indices):
        return indices
    # With a spare row and column, no neighbour wraps around to the other side.
    row, plane = shape[2] + 1, (shape[2] + 1) * (shape[1] + 1)
    k, j, i = np.unravel_index(indices, shape)
    padded = k * plane + j * row + i
    starts_run = np.diff(padded, prepend=-2) > 1
    starts, ends = padded[starts_run], padded[np.roll(starts_run, -1)]
    sources, targets = [], []
    for offset in row, plane - row, plane, plane + row:
        first = np.searchsorted(ends, starts + offset - 1)
        counts = np.searchsorted(starts, ends + offset + 1, "right") - first
        sources.append(np.repeat(np.arange(len(starts)), counts))
        shifts = np.repeat(first - counts.cumsum() + counts, counts)
        targets.append(shifts + np.arange(counts.sum()))
    edges = np.concatenate(sources), np.concatenate(targets)
    graph = sparse.coo_array((np.ones(len(edges[0]), bool), edges), shape=(len(starts),) * 2)
    _, tree_of_run = connected_components(graph, directed=False)
    return np.asarray(tree_of_run[starts_run.cumsum() - 1], np.intp)
