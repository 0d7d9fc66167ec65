"""Prints how far the meshes of plain voxels lie from the ellipsoids that those were sampled from.

A second table compares meshes of vessels, without their wall and with it, on rings.

python tests/benchmarks/mesh_accuracy.py
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.stack import from_array
from interslice.mesh.isosurface import extract_surface
from walls import make_mesh, make_ring

# Each shape has a spacing and radii, in millimetres.
SHAPES = (
    ((1, 1, 3), (30, 30, 30)),
    ((1, 1, 3), (50, 40, 20)),
    ((0.7, 0.7, 5), (40, 40, 40)),
    ((1, 1, 3), (10, 10, 10)),
    ((1, 1, 1), (20, 20, 20)),
    ((1, 1, 1), (4, 4, 4)),
)


def measure(spacing, radii):
    """Return the RMS errors of a mesh: of its vertices in mm, and of its normals in degrees."""
    centre = np.add(radii, (5.3, 5.6, 8.1))
    shape = tuple((2 * centre / spacing).astype(int)[::-1] + 1)
    places = np.indices(shape)[::-1].transpose(1, 2, 3, 0) * spacing - centre
    masks = from_array(Box.whole(shape), np.linalg.norm(places / radii, axis=3) < 1, Axis.K)
    mesh = extract_surface(masks, Grid(shape, np.diag([*spacing, 1.0])))
    points = mesh.vertices - centre
    levels, gradients = np.linalg.norm(points / radii, axis=1), points / np.square(radii)
    distances = (levels - 1) * levels / np.linalg.norm(gradients, axis=1)
    outward, areas = gradients[mesh.triangles].sum(axis=1), np.linalg.norm(mesh.normals, axis=1)
    cosines = (outward * mesh.normals).sum(axis=1) / areas / np.linalg.norm(outward, axis=1)
    angles = np.degrees(np.arccos(cosines.clip(-1, 1)))
    return np.sqrt(np.mean(distances**2)), np.sqrt(np.average(angles**2, weights=areas))


def measure_rings(radius, thickness, noise):
    """Return the mean errors in diameter and the RMS distances, without the wall and with it."""
    rings = [make_ring(radius, thickness, noise, seed) for seed in range(5)]
    errors = [
        [ring.measure_errors(make_mesh(ring.inside, wall, ring.grid)) for wall in (None, ring.wall)]
        for ring in rings
    ]
    return np.mean(errors, axis=0).T


if __name__ == "__main__":
    print("| Spacing, mm | Radii, mm | Distance, mm | Normals, degrees |\n|---|---|---|---|")
    for spacing, radii in SHAPES:
        distance, angle = measure(spacing, radii)
        print(f"| {spacing} | {radii} | {distance:.2f} | {angle:.1f} |")
    print("\n| Radius | Slices | Noise | Diameter: voxels, wall | Distance: voxels, wall |")
    print("|---|---|---|---|---|")
    for noise, thickness, radius in product((0, 0.15), (1, 2.5), (1.5, 3, 8)):
        diameters, distances = measure_rings(radius, thickness, noise)
        cells = "{:+.2f}, {:+.2f}".format(*diameters), "{:.2f}, {:.2f}".format(*distances)
        print(f"| {radius} | {thickness} | {noise} | {' | '.join(cells)} |")
