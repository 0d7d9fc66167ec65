"""Meshes of vessels: on the true wall, in agreement with their mask, and after edits and saving."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial import KDTree

import interslice
from interslice import DamagedFileError, Segmentation, Volume
from interslice.curves.spline import Curve
from interslice.image.grid import Axis, Grid
from interslice.image.wall import WallDepths, unite_walls
from interslice.io.project.image_link import ImageLink
from interslice.io.project.project_file import Project, ProjectWriter, read_project
from interslice.masks.stack import SliceIndex
from interslice.model.document import Document
from interslice.model.structure import Structure
from interslice.vessels.result import VesselResult
from interslice.vessels.segment import Vessels
from projects import rewrite
from voxels import grid_with, packed
from walls import list_depths, make_mesh, make_ring


@pytest.fixture(scope="module")
def ring():
    return make_ring(3)


@pytest.fixture
def vessels(ring):
    indices = np.flatnonzero(ring.inside)
    return Vessels(VesselResult(indices, 0 * indices, wall=ring.wall), ring.grid, (), None)


@pytest.fixture
def document(vessels):
    return Document().with_structure(vessels.segment.structure)


def count_windings(mesh, points):
    """Return how often a mesh winds around each point, by the solid angles of its triangles."""
    rays = mesh.corners[:, None] - points[:, None]
    a, b, c = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    angles = np.arctan2((a * np.cross(b, c)).sum(-1), 1 + (a * b + b * c + c * a).sum(-1))
    return angles.sum(axis=1) / (2 * np.pi)


@pytest.mark.parametrize(
    ("radius", "thickness", "noise", "diameter", "distance"),
    [
        (1.5, 1, 0, 0.04, 0.06),
        (1.5, 2.5, 0, 0.1, 0.2),
        (3, 1, 0, 0.03, 0.035),
        (3, 2.5, 0, 0.06, 0.1),
        (3, 1, 0.15, 0.05, 0.11),
        (8, 2.5, 0, 0.03, 0.05),
    ],
)
def test_a_mesh_lies_on_the_true_wall(radius, thickness, noise, diameter, distance):
    ring = make_ring(radius, thickness, noise, seed=1)
    mesh = make_mesh(ring.inside, ring.wall, ring.grid)
    errors = ring.measure_errors(mesh)
    assert abs(errors[0]) < diameter
    assert errors[1] < distance
    assert mesh.is_closed


@pytest.mark.parametrize("radius", [2.03, 2.2])
@pytest.mark.parametrize("unit", [1, 0.001])
def test_the_wall_decides_the_diameter_where_the_voxels_are_the_same(radius, unit):
    _, j, i = np.indices((24, 11, 11))
    depths = radius - np.hypot(i - 5, j - 5)
    mesh = make_mesh(depths > 0, list_depths(depths), grid_with(depths.shape, [unit] * 3))
    x, y, z = mesh.vertices.T / unit
    assert np.sqrt(mesh.volume / unit**3 / 24 / np.pi) == pytest.approx(radius, abs=0.08)
    assert_allclose(z[np.hypot(x - 5, y - 5) < 0.5], [-0.5, 23.5], atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_any_mask_with_any_wall_is_enclosed_exactly_in_as_many_pieces(seed):
    rng = np.random.default_rng(seed)
    inside = rng.random((5, 6, 7)) < 0.06 * (seed + 1)
    listed = np.flatnonzero(rng.random(inside.size) < seed % 3 / 2)
    wall = WallDepths(listed, rng.choice(np.float32([-1, -0.3, 0, 0.01, 1]), len(listed)))
    grid = Grid(inside.shape, np.diag([rng.choice([-1, 1]), 1, rng.choice([1, 4]), 1.0]))
    mesh = make_mesh(inside, wall, grid)
    centres = grid.to_ras(np.argwhere(np.ones(inside.shape))[:, ::-1].astype(float))
    assert_allclose(count_windings(mesh, centres), inside.ravel(), atol=1e-6)
    assert mesh.is_closed
    assert mesh.pieces == ndimage.label(inside, np.ones((3, 3, 3)))[1]


def test_a_thread_of_voxels_that_meet_at_corners_is_one_piece(ring):
    inside = np.zeros(ring.grid.shape, bool)
    inside[range(8), range(8), range(8, 0, -1)] = True
    mesh = make_mesh(inside, ring.wall, ring.grid)
    assert (mesh.pieces, mesh.is_closed) == (1, True)
    assert mesh.volume == pytest.approx(8, rel=0.5)


def test_an_edit_moves_the_mesh_there_and_nowhere_else(ring, vessels):
    before, middle = vessels.mesh, ring.grid.shape[2] // 2
    vessels[:, :, middle:] = 0
    vessels[1:4, 1:4, 1:4] = 1
    after = vessels.mesh
    x = after.vertices[:, 0]
    assert (after.pieces, after.is_closed) == (2, True)
    assert middle - 1 < x.max() < middle
    kept = after.vertices[(x < middle - 7) & (after.vertices.max(axis=1) > 5)]
    assert KDTree(before.vertices).query(kept)[0].max() < 0.01


@pytest.mark.parametrize("has_image", [False, True])
def test_an_export_of_vessels_is_their_mesh(ring, vessels, has_image, tmp_path):
    image = Volume(ring.inside, grid=ring.grid) if has_image else None
    (mesh,) = interslice.export(vessels, tmp_path / "v.stl", image=image).meshes.values()
    assert ring.measure_errors(mesh)[1] < 0.035
    assert_array_equal(mesh.vertices, vessels.mesh.vertices)


def test_on_another_grid_the_wall_is_dropped(ring, vessels, document, tmp_path):
    finer = Volume(np.zeros((70, 70, 70)), spacing=(0.8, 0.8, 0.8))
    for labels in vessels, Segmentation(document, ring.grid):
        (mesh,) = interslice.export(labels, tmp_path / "v.stl", image=finer).meshes.values()
        assert mesh.volume == pytest.approx(vessels.mesh.volume, rel=0.05)
        assert ring.measure_errors(mesh)[1] < 0.3


def test_both_parts_of_a_cut_keep_the_wall(ring, document):
    sheet, side = Structure(2, "Half"), ring.grid.shape[0]
    for k in range(side):
        line = Curve(((25.5, 0), (25.5, side - 1)), closed=False)
        sheet = sheet.with_curves(SliceIndex(Axis.K, k), (line,), ring.grid)
    parts = Segmentation(document.with_structure(replace(sheet, cuts=1)), ring.grid).structures
    for part in parts.values():
        away = part.mesh.vertices[abs(part.mesh.vertices[:, 0] - 25.5) > 5]
        assert np.std(ring.measure_depth(away)) < 0.035
    assert len(parts) == 2


def test_united_vessels_keep_the_wall_of_each(ring):
    other = make_ring(3, seed=5)
    wall = unite_walls([None, ring.wall, other.wall])
    vertices = make_mesh(ring.inside | other.inside, wall, ring.grid).vertices
    for own, far in (ring, other), (other, ring):
        assert np.std(own.measure_depth(vertices[far.measure_depth(vertices) < -4])) < 0.035


def test_a_structure_that_is_emptied_forgets_its_wall(ring):
    structure = Structure(1, "Vessels", voxels=packed(ring.inside), wall=ring.wall)
    assert structure.without_leftover_marks().wall is ring.wall
    assert replace(structure, voxels={}).without_leftover_marks().wall is None


@pytest.fixture
def saved(ring, document, tmp_path):
    link = ImageLink.from_volume(Volume(ring.inside, grid=ring.grid))
    ProjectWriter().write(Project(document, ring.grid, link), path := tmp_path / "p.interslice")
    return path


def test_a_project_gives_the_same_mesh_and_opens_without_its_wall(saved, vessels):
    mesh = interslice.load_labels(saved).structures[1].mesh
    assert_array_equal(mesh.vertices, vessels.mesh.vertices)
    rewrite(saved, "structures/1/structure.json", lambda fields: fields.pop("wall"))
    assert_array_equal(interslice.load_labels(saved), vessels)


@pytest.mark.parametrize("change", [{"count": 10**9}, {"at": 0}, {"count": -1}])
def test_a_wall_that_does_not_fit_is_damage(saved, change):
    rewrite(saved, "structures/1/structure.json", lambda fields: fields["wall"].update(change))
    with pytest.raises(DamagedFileError):
        read_project(saved)
