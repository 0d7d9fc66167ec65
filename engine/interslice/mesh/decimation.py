"""Fewer triangles for the same surface, by collapsing the edges that move it least.

The cost is Garland and Heckbert's quadric error. VTK's decimators pinch thin parts and drop small
ones, so that the surface is no longer closed. Here no collapse may change the topology.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from interslice._typing import Float64Array
from interslice.mesh.mesh import Mesh
from interslice.mesh.volume_correction import faces_at, inflated

_Indices = NDArray[np.int64]
_CHEAPEST_SHARE = 0.3
_PICKS = 4
_LEAST_AGREEMENT = 0.3  # The cosine between a triangle's normals before and after.
_PULL_TO_MIDDLE = 1e-3
_MOST_IDLE_ROUNDS = 8


def decimated(mesh: Mesh, share: float) -> Mesh:
    """Lose `share` of the triangles, or as many as can go. The border of an open surface stays."""
    centre = mesh.vertices.mean(axis=0)
    fewer, random = Mesh(mesh.vertices - centre, mesh.triangles), np.random.default_rng(0)
    quadrics, wanted, idle = _quadrics(fewer), round(len(mesh.triangles) * (1 - share)), 0
    while (most := (len(fewer.triangles) - wanted) // 2) > 0 and idle < _MOST_IDLE_ROUNDS:
        edges, neighbours = _collapsible(fewer)
        places, costs = _best_places(
            fewer.vertices[edges].mean(axis=1), quadrics[edges].sum(axis=1)
        )
        cheap = np.argsort(costs)[: min(int(_CHEAPEST_SHARE * len(edges)), 8 * most) + 1]
        chosen = _apart(random.permutation(cheap), edges, neighbours)[:most]
        chosen = chosen[_fold_nothing(fewer, edges[chosen], places[chosen])]
        idle = 0 if len(chosen) else idle + 1
        fewer, quadrics = _collapsed(fewer, quadrics, edges[chosen], places[chosen])
    fewer = Mesh(fewer.vertices + centre, fewer.triangles)
    return inflated(fewer, mesh.volume) if mesh.is_closed else fewer


def _quadrics(mesh: Mesh) -> Float64Array:
    """For each vertex, the matrix that sums squared distances to its triangles' planes.

    Small triangles count as much as large ones, which keeps thin parts.
    """
    unit = mesh.normals / np.maximum(np.linalg.norm(mesh.normals, axis=1, keepdims=True), 1e-300)
    planes = np.column_stack([unit, -(unit * mesh.vertices[mesh.triangles[:, 0]]).sum(axis=1)])
    products = (planes[:, :, None] * planes[:, None]).reshape(-1, 16)
    return np.asarray(faces_at(mesh) @ products).reshape(-1, 4, 4)


def _collapsible(mesh: Mesh) -> tuple[_Indices, "sparse.csr_array[np.int32]"]:
    """Edges whose ends share only the two neighbours beside them, and each vertex's neighbours."""
    start, end = mesh.triangles.ravel(), np.roll(mesh.triangles, 1, axis=1).ravel()
    directed = sparse.csr_array(
        (np.ones(len(start), np.int32), (start, end)), (len(mesh.vertices),) * 2
    )
    neighbours = directed.maximum(directed.T).tocsr()
    degrees = np.diff(neighbours.indptr)
    is_inner = degrees == np.diff(directed.indptr)
    shared = sparse.triu((neighbours @ neighbours).multiply(neighbours), format="coo")
    a, b = shared.row, shared.col
    may_go = (shared.data == 2) & is_inner[a] & is_inner[b] & (degrees[a] + degrees[b] > 8)
    return np.column_stack([a, b])[may_go].astype(np.int64), neighbours


def _best_places(
    middles: Float64Array, quadrics: Float64Array
) -> tuple[Float64Array, Float64Array]:
    curvature, slope = quadrics[:, :3, :3], quadrics[:, :3, 3]
    pull = _PULL_TO_MIDDLE * np.trace(curvature, axis1=1, axis2=2)[:, None] + 1e-12
    pulled = curvature + pull[..., None] * np.eye(3)
    places = np.linalg.solve(pulled, (pull * middles - slope)[..., None])[..., 0]
    points = np.column_stack([places, np.ones(len(places))])
    return places, np.einsum("ni,nij,nj->n", points, quadrics, points)


def _apart(ranked: _Indices, edges: _Indices, neighbours: "sparse.csr_array[np.int32]") -> _Indices:
    """Some of the `ranked` edges, of which no two touch one triangle."""
    chosen, count = [], neighbours.shape[0]
    for _ in range(_PICKS):
        ends, ranks = edges[ranked], np.arange(len(ranked))
        first = np.full(count, len(ranked))
        np.minimum.at(first, ends.ravel(), np.repeat(ranks, 2))
        first_near = np.minimum.reduceat(first[neighbours.indices], neighbours.indptr[:-1])
        wins = first_near[ends].min(axis=1) == ranks
        chosen.append(ranked[wins])
        is_taken = np.asarray(neighbours @ np.bincount(ends[wins].ravel(), minlength=count)) > 0
        ranked = ranked[~is_taken[ends].any(axis=1)]
    return np.concatenate(chosen)


def _fold_nothing(mesh: Mesh, edges: _Indices, places: Float64Array) -> NDArray[np.bool_]:
    owners, moved = np.full(len(mesh.vertices), -1), mesh.vertices.copy()
    owners[edges], moved[edges] = np.arange(len(edges))[:, None], places[:, None]
    stretched = mesh.triangles[(owners[mesh.triangles] >= 0).sum(axis=1) == 1]
    before, after = (Mesh(each, stretched).normals for each in (mesh.vertices, moved))
    lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    folded = stretched[(before * after).sum(axis=1) <= _LEAST_AGREEMENT * lengths]
    return ~np.isin(range(len(edges)), owners[folded])


def _collapsed(
    mesh: Mesh, quadrics: Float64Array, edges: _Indices, places: Float64Array
) -> tuple[Mesh, Float64Array]:
    (kept, gone), vertices = edges.T, mesh.vertices.copy()
    vertices[kept] = places
    quadrics[kept] += quadrics[gone]
    stays = np.ones(len(vertices), bool)
    stays[gone] = False
    numbers = np.cumsum(stays) - 1
    numbers[gone] = numbers[kept]
    triangles = numbers[mesh.triangles]
    is_left = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return Mesh(vertices[stays], triangles[is_left]), quadrics[stays]
