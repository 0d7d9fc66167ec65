"""Meshes, as trimesh and VTK read them."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

import interslice
from dicom_files import ring, series_on, write_rtstruct, write_series
from interslice import Volume
from interslice.io import names
from interslice.mesh.isosurface import extract_surface
from interslice.mesh.vtk_bridge import from_polydata
from landmarks import AXIS_ORDERS, BALLS, LPS, assert_in_place, grid_of, labels_on, random_grid
from phantoms import circle


def read(path):
    if path.suffix != ".vtp":
        return trimesh.load(path, force="mesh")
    reader = vtkXMLPolyDataReader()
    reader.ReadFromInputStringOn()
    reader.SetInputString(path.read_text())
    reader.Update()
    assert (
        f"SPACE={reader.GetOutput().GetFieldData().GetAbstractArray('SPACE').GetValue(0)}"
        in path.read_text()
    )
    mesh = from_polydata(reader.GetOutput())
    return trimesh.Trimesh(mesh.vertices, mesh.triangles)


def assert_is_solid(mesh, volume):
    assert mesh.is_watertight
    assert mesh.is_winding_consistent
    assert mesh.volume == pytest.approx(volume, rel=0.02)


@given(st.integers(0, 10**6), st.sampled_from(names.MESHES), st.sampled_from(["LPS", "RAS"]))
def test_meshes_of_any_orientation_lie_where_the_anatomy_does(
    tmp_path_factory, seed, ending, space
):
    labels, folder = labels_on(random_grid(seed)), tmp_path_factory.mktemp("a") / "Müller 肺"
    folder.mkdir()
    export = interslice.export(labels, folder / f"a{ending}", space=space, decimate=seed % 2 * 0.6)
    for label, (path, ours) in zip(BALLS, export.meshes.items(), strict=True):
        theirs = read(path)
        assert f"SPACE={space}".encode() in path.read_bytes()[:400]
        assert_is_solid(theirs, 1000 * labels.grid.millilitres((labels.voxels == label).sum()))
        assert_in_place(theirs.center_mass[None] * (LPS if space == "RAS" else 1), label)
        assert ours.is_closed
        assert (ours.volume, ours.area) == pytest.approx((theirs.volume, theirs.area), rel=1e-3)


@given(st.integers(0, 10**6), st.sampled_from([0.05, 0.3, 0.5, 0.8, 1]), st.sampled_from([0, 0.9]))
def test_voxels_that_touch_by_edges_or_the_border_give_a_solid(
    tmp_path_factory, seed, share, fewer
):
    inside = np.random.default_rng(seed).random((5, 6, 7)) < share
    inside[0, 0, 0] = inside[0, 1, 1] = True
    labels = Volume(inside, grid=grid_of(AXIS_ORDERS[seed % 48], size=(7, 6, 5)))
    (path,) = interslice.export(
        labels, tmp_path_factory.mktemp("a") / "a.stl", decimate=fewer
    ).files
    assert_is_solid(read(path), inside.sum() * 0.7 * 0.9 * 2.5)


def test_decimation_keeps_a_thin_vessel_a_speck_and_the_shape(tmp_path):
    k, j, i = np.ogrid[:80, :40, :40]
    inside = ((k - 18) ** 2 + (j - 20) ** 2 + (i - 20) ** 2 < 16**2) | ((i == 20) & (j == 20))
    inside[70, 5, 5] = True
    (whole,) = interslice.export(Volume(inside), tmp_path / "a.ply").meshes.values()
    interslice.save(fewer := whole.decimated(0.9), tmp_path / "a.ply", space="RAS")
    assert len(fewer.triangles) == pytest.approx(0.1 * len(whole.triangles), abs=3)
    mesh = read(tmp_path / "a.ply")
    assert_is_solid(mesh, inside.sum())
    assert (mesh.euler_number, mesh.bounds[1, 2] > 78.5) == (4, True)
    on_ball = mesh.vertices[(mesh.vertices[:, 2] < 30) & (mesh.vertices[:, 2] > 5)]
    assert np.abs(np.linalg.norm(on_ball - (20, 20, 18), axis=1) - 16).max() < 0.6


def test_a_sheet_is_reported_open_and_keeps_its_border_when_decimated():
    curves = [{"closed": False, "points": [[3, 9, k], [20, 14, k], [36, 8, k]]} for k in (1, 18)]
    sheet = interslice.fill(Volume(np.zeros((20, 30, 40))), {"structures": [{"curves": curves}]})
    mesh = sheet.structures[1].mesh
    fewer = mesh.decimated(0.7)
    assert fewer.report.startswith("open")
    assert len(fewer.triangles) < 0.31 * len(mesh.triangles)
    assert fewer.area == pytest.approx(mesh.area, rel=0.01)


def wall_errors(segment, grid, centre, radius):
    """How far from a cylinder its mesh is, and how far that of its voxels alone would be."""
    errors = []
    for mesh in segment.mesh, extract_surface(segment.masks, grid):
        i, j, k = grid.from_space(mesh.vertices).T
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
        curves = [{"closed": True, "points": each} for each in loops]
        labels = interslice.fill(image, {"structures": [{"curves": curves}]})
    (segment,) = labels.structures.values()
    ours, from_voxels = wall_errors(segment, grid, centre, radius)
    assert ours < (0.85 if source == "fill" else 0.5) * from_voxels
    assert segment.mesh.is_closed
