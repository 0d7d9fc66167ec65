"""One structure as the members of a project. Nothing is computed afresh on reading."""

import copy
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from interslice.curves.spline import Curve
from interslice.errors import check_number
from interslice.image.grid import Grid
from interslice.io.project.arrays import Fields, Packer, Unpacker, plane_of, points_of
from interslice.io.project.schema import StructureJson, parse_json
from interslice.io.quiet import quiet_libraries
from interslice.masks.labelmap import MAX_LABEL
from interslice.masks.stack import SliceIndex, StructureMask
from interslice.model.colours import default_colour
from interslice.model.fill_options import FillOptions
from interslice.model.gaps import FilledSlice
from interslice.model.provenance import Contour, Provenance
from interslice.model.structure import MAX_WIDTH_MM, Structure

MEMBERS = "structure.json", "bits.npy", "numbers.npy"


def encode_structure(structure: Structure, structure_mask: StructureMask | None) -> list[bytes]:
    """`structure_mask` is for a structure that is widened or cut."""
    arrays = Packer()
    fields = {
        "name": structure.name,
        "colour": structure.colour,
        "visible": structure.is_visible,
        "locked": structure.is_locked,
        "settings": structure.settings.given,
        "width": structure.width,
        "cuts": structure.cuts,
        "curves": [
            {**plane._asdict(), "closed": each.closed, "hole": each.hole, "points": each.points}
            for plane, curves in structure.curves.items()
            for each in curves
        ],
        "ends": [plane._asdict() for plane in sorted(structure.ends)],
        "keys": arrays.add_masks(structure.keys),
        "voxels": arrays.add_masks(structure.voxels),
        "filled": [
            {
                **plane._asdict(),
                "doubt": float(each.doubt),
                "mask": arrays.add_mask(each.mask),
                "rim": arrays.add_numbers(each.rim),
                "line": arrays.add_numbers(each.line),
                "paths": arrays.add_numbers(each.paths),
            }
            for plane, each in structure.without_outdated().filled.items()
        ],
        "solid": structure_mask
        and {
            "keys": arrays.add_masks(structure_mask.keys),
            "fills": arrays.add_masks(structure_mask.fills),
        },
        "imported": structure.imported and _written(structure.imported, arrays),
    }
    return [json.dumps(fields).encode(), *arrays.encode()]


def decode_structure(
    label: int, members: Sequence[bytes], grid: Grid
) -> tuple[Structure, StructureMask | None]:
    fields, arrays = parse_json(members[0], StructureJson), Unpacker(members[1], members[2], grid)
    curves: dict[SliceIndex, tuple[Curve, ...]] = defaultdict(tuple)
    for each in fields["curves"]:
        curve = Curve(points_of(each), bool(each["hole"]), bool(each["closed"]))
        curves[plane_of(each, grid)] += (curve,)
    keys = arrays.read_masks(fields["keys"])
    if not set(keys) <= set(curves) or len({e.kind for own in curves.values() for e in own}) > 1:
        raise ValueError
    structure = Structure(
        int(check_number("A label", label, 1, MAX_LABEL, whole=True)),
        str(fields["name"]),
        fields["colour"] or default_colour(label),
        curves=dict(curves),
        keys=keys,
        ends=frozenset(plane_of(each, grid) for each in fields["ends"]),
        settings=FillOptions(**fields["settings"]),
        width=check_number("A width", fields["width"], 0, MAX_WIDTH_MM),
        cuts=fields["cuts"],
        voxels=arrays.read_masks(fields["voxels"]),
        imported=fields["imported"] and _imported(fields["imported"], arrays, grid),
        is_visible=bool(fields["visible"]),
        is_locked=bool(fields["locked"]),
    ).with_gaps()
    gaps = {plane: gap for gap in structure.gaps for plane in gap.planes}
    if any(plane_of(each, grid) not in gaps for each in fields["filled"]):
        raise ValueError
    filled = [
        FilledSlice(
            gaps[plane := plane_of(each, grid)],
            plane,
            min(max(each["doubt"], 0.0), 1.0),
            each["mask"] and arrays.read_mask(each["mask"], plane),
            arrays.read_numbers(each["rim"]),
            arrays.read_numbers(each["line"]),
            arrays.read_numbers(each["paths"], axes=3),
        )
        for each in fields["filled"]
    ]
    structure_mask = fields["solid"] and StructureMask(
        *(arrays.read_masks(fields["solid"][e]) for e in StructureMask._fields)
    )
    return structure.with_slices(filled), structure_mask


@quiet_libraries()
def _written(imported: Provenance, arrays: Packer) -> Fields:
    tags = copy.deepcopy(imported.tags)
    tags.remove_private_tags()  # Nobody can tell whether those name the patient.
    described = {}
    for each in tags:
        with suppress(ValueError):  # A number that is none must not keep the work from the disk.
            described[f"{each.tag:08X}"] = each.to_json_dict(None, 0)
    return {
        "voxels": arrays.add_masks(imported.masks),
        "tags": described,
        "contours": [{"type": e.kind, "data": e.text.decode("latin-1")} for e in imported.contours],
        "outlines": [
            {**plane._asdict(), "points": arrays.add_numbers(line)}
            for plane, lines in imported.outlines.items()
            for line in lines
        ],
    }


def _imported(fields: Fields, arrays: Unpacker, grid: Grid) -> Provenance:
    from pydicom import Dataset  # It is slow to import.

    outlines = defaultdict(list)
    for each in fields["outlines"]:
        if (line := arrays.read_numbers(each["points"])) is not None:
            outlines[plane_of(each, grid)].append(line)
    contours = (Contour.parsed(e["type"], e["data"].encode("latin-1")) for e in fields["contours"])
    tags = Dataset.from_json(fields["tags"])
    return Provenance(arrays.read_masks(fields["voxels"]), tags, tuple(contours), dict(outlines))
