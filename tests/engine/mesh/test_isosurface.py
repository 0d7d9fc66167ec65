"""The surfaces of masks: their place, their volume and their pieces."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import interslice
from dicom_files import ring, series_on, write_rtstruct, write_series
from interslice import Volume
from interslice.curves.spline import Curve
from interslice.image.grid import Axis, Grid
from interslice.masks.stack import SliceIndex
from interslice.mesh.from_structure import structure_to_mesh
from interslice.mesh.isosurface import extract_surface
from interslice.model.clicks import Click
from interslice.model.structure import Structure
from landmarks import grid_of
from phantoms import circle
from voxels import ball, grid_with, packed


@pytest.mark.parametrize("handedness", [1, -1])
def test_a_surface_lies_on_its_mask_and_faces_outward(handedness):
    affine = np.array([[0.7 * handedness, 0, 0, 5], [0, 0.9, 0, -8], [0, 0, 2, 30], [0, 0, 0, 1]])
    k, j, i = np.ogrid[:20, :40, :50]
    ball = (0.7 * (i - 22)) ** 2 + (0.9 * (j - 18)) ** 2 + (2 * (k - 9)) ** 2 < 13**2
    masks = packed(ball)
    surface = extract_surface(masks, Grid(ball.shape, affine))
    assert_allclose(surface.vertices.mean(axis=0), (affine @ [22, 18, 9, 1])[:3], atol=0.1)
    enclosed = np.linalg.det(surface.vertices[surface.triangles]).sum() / 6
    assert enclosed == pytest.approx(ball.sum() * 0.7 * 0.9 * 2, rel=0.03)


@pytest.mark.parametrize("radius", [0.4, 1.1, 2.1])
@pytest.mark.parametrize("body", [0, 12], ids=["alone", "on a ball"])
def test_a_thin_branch_keeps_its_volume_in_a_surface(radius, body):
    k, j, i = np.ogrid[:60, :30, :30]
    branch = np.broadcast_to(np.hypot(i - 15, j - 15) < radius, (60, 30, 30))
    inside = branch | ((k - 13) ** 2 + (j - 15) ** 2 + (i - 15) ** 2 < body**2)
    masks = packed(inside)
    surface = extract_surface(masks, Grid(inside.shape, np.eye(4)))
    enclosed = np.linalg.det(surface.vertices[surface.triangles]).sum() / 6
    assert enclosed == pytest.approx(inside.sum(), rel=0.02)
    x, y, _ = (surface.vertices[abs(surface.vertices[:, 2] - 45) < 5] - 15).T
    assert np.hypot(x, y).mean() == pytest.approx(np.sqrt(branch[0].sum() / np.pi), abs=0.2)


def test_a_cavity_is_no_piece_and_an_island_is():
    shape = (30, 30, 30)
    shell = ball(shape, 1, 13) & ~ball(shape, 1, 9)
    assert extract_surface(packed(shell), grid_with(shape)).pieces == 1
    mirrored = grid_with(shape, (-1, 1, 1))
    assert extract_surface(packed(shell | ball(shape, 1, 4)), mirrored).pieces == 2


@pytest.mark.parametrize("is_clicked", [False, True], ids=["voxels", "curves and a click"])
def test_a_ball_on_thick_slices_has_no_terraces(is_clicked):
    grid, centre = grid_with((24, 70, 70), (1, 1, 3)), np.array([35.3, 34.6, 35.1])
    k, j, i = np.ogrid[:24, :70, :70]
    inside = (i - centre[0]) ** 2 + (j - centre[1]) ** 2 + (3 * k - centre[2]) ** 2 < 30**2
    structure = Structure(1, "Ball", voxels={} if is_clicked else packed(inside))
    if is_clicked:
        for n in range(2, 22):
            points = circle(*centre[:2], np.sqrt(30**2 - (3 * n - centre[2]) ** 2), 24)
            curve = Curve(tuple(map(tuple, points)))
            structure = structure.with_curves(SliceIndex(Axis.K, n), (curve,), grid)
        structure = replace(structure, clicks=(Click(SliceIndex(Axis.K, 12), ((66, 35),), True),))
    mesh = structure_to_mesh(structure, structure.masks, grid)
    radii = mesh.vertices - grid.to_ras(centre / (1, 1, 3))
    assert np.sqrt(np.mean((np.linalg.norm(radii, axis=1) - 30) ** 2)) < 0.15
    outward, areas = radii[mesh.triangles].mean(axis=1), np.linalg.norm(mesh.normals, axis=1)
    cosines = (outward * mesh.normals).sum(axis=1) / areas / np.linalg.norm(outward, axis=1)
    assert np.degrees(np.arccos(np.average(cosines, weights=areas))) < 5
    assert mesh.is_closed
    assert mesh.volume == pytest.approx(3 * inside.sum(), rel=0.003)


def test_a_face_that_is_cut_off_stays_flat():
    k, j, i = np.ogrid[:14, :60, :60]
    inside = (np.hypot(i - 30.2, j - 29.7) < 25) & (k > 1) & (k < 12)
    x, y, z = extract_surface(packed(inside), Grid(inside.shape, np.eye(4))).vertices.T
    assert_allclose(z[(np.hypot(x - 30, y - 30) < 19) & (z > 6)], 11.5, atol=0.1)


def wall_errors(segment, grid, centre, radius):
    """Return the RMS distance from a cylinder of its mesh, and of that of its voxels alone."""
    errors = []
    for mesh in segment.mesh, extract_surface(segment.masks, grid):
        i, j, k = grid.from_ras(mesh.vertices).T
        distances = np.hypot((i - centre[0]) * grid.spacing[0], (j - centre[1]) * grid.spacing[1])
        errors.append(np.sqrt(np.mean((distances[(k > 6) & (k < 11)] - radius) ** 2)))
    return errors


@pytest.mark.parametrize("source", ["curves", "fill", "track", "contours"])
def test_a_mesh_follows_what_is_known_between_the_voxels(tmp_path, source):
    grid, centre, radius = grid_of(np.diag([-1, -1, 1]), (1, 1, 2.5)), (28.2, 22.1), 6.3
    j, i = np.indices(grid.shape[1:])
    edge = np.clip(radius + 0.5 - np.hypot(i - centre[0], j - centre[1]), 0, 1)
    image = Volume(np.broadcast_to(100 * edge, grid.shape), grid=grid)
    if source == "contours":
        rois = {"a": [ring(grid, k, radius) for k in range(18)]}
        write_series(series := series_on(grid), tmp_path)
        labels = interslice.load_labels(write_rtstruct(tmp_path / "rt", series, rois), image)
    elif source == "track":
        curves = [{"points": [[*centre, k]]} for k in (0, 17)]
        labels = interslice.fill(
            image, {"structures": [{"curves": curves, "radius": radius}]}, method="shape"
        )
    else:
        loops = [
            np.insert(circle(*centre, radius, 16), 2, k, 1)
            for k in range(0, 18, 1 if source == "curves" else 4)
        ]
        curves = [{"closed": True, "points": loop} for loop in loops]
        labels = interslice.fill(image, {"structures": [{"curves": curves}]})
    (segment,) = labels.structures.values()
    ours, from_voxels = wall_errors(segment, grid, centre, radius)
    assert ours < (0.13 if source == "fill" else 0.5 * from_voxels)
    assert segment.mesh.is_closed
