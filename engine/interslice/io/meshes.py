"""Writes meshes in LPS millimetres, and says so in each header, where 3D Slicer looks for it."""

from typing import BinaryIO

import numpy as np

from interslice.mesh import Mesh

_SPACE = "Interslice SPACE=LPS"


def write(mesh: Mesh, stream: BinaryIO, ending: str) -> None:
    _WRITERS[ending](Mesh(mesh.vertices * (-1, -1, 1), mesh.triangles), stream)


def _stl(mesh: Mesh, stream: BinaryIO) -> None:
    normals = mesh.normals
    facets = np.zeros(
        len(normals), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("_", "<u2")]
    )
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    facets["corners"] = mesh.vertices[mesh.triangles]
    stream.write(_SPACE.encode().ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes())


def _ply(mesh: Mesh, stream: BinaryIO) -> None:
    header = (
        f"ply\nformat binary_little_endian 1.0\ncomment {_SPACE}\n"
        f"element vertex {len(mesh.vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(mesh.triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    faces = np.empty(len(mesh.triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.triangles
    stream.write(header.encode() + mesh.vertices.astype("<f4").tobytes() + faces.tobytes())


def _obj(mesh: Mesh, stream: BinaryIO) -> None:
    np.savetxt(stream, mesh.vertices, "v %.9g %.9g %.9g", header=_SPACE)
    np.savetxt(stream, mesh.triangles + 1, "f %d %d %d")


_WRITERS = {".stl": _stl, ".ply": _ply, ".obj": _obj}
ENDINGS = tuple(_WRITERS)
