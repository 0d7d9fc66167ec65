"""The types of a project's JSON, which are checked before any of it is used."""

import json
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec

from interslice.image.grid import Axis

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**40)]
_Positive = Annotated[float, msgspec.Meta(gt=0, lt=1e30)]
_Point = tuple[float, float]
_Row = tuple[float, float, float, float]


class _Slice(TypedDict):
    axis: Axis
    slice: _Count


class _Mask(TypedDict):
    at: _Count
    corner: tuple[_Count, _Count]
    shape: tuple[_Count, _Count]


class _Array(TypedDict):
    at: _Count
    shape: list[_Count]


class _Masked(_Slice):
    mask: _Mask


class _Curve(_Slice):
    points: Annotated[list[_Point], msgspec.Meta(min_length=1)]
    closed: bool
    hole: bool


class _Filled(_Slice):
    doubt: float
    mask: _Mask | None
    rim: _Array | None
    line: _Array | None
    paths: _Array | None


class _Solid(TypedDict):
    keys: list[_Masked]
    fills: list[_Masked]


class _Contour(TypedDict):
    type: str
    data: str


class _Outline(_Slice):
    points: _Array


class _Imported(TypedDict):
    voxels: list[_Masked]
    tags: dict[str, Any]
    contours: list[_Contour]
    outlines: list[_Outline]


class _Settings(TypedDict, total=False):
    method: str
    k_d: int | float
    k_g: int | float
    search_width: int | float


class StructureJson(TypedDict):
    name: str
    colour: Annotated[str, msgspec.Meta(pattern="^(#[0-9a-fA-F]{6})?$")]
    visible: bool
    locked: bool
    settings: _Settings
    width: float
    cuts: _Count | None
    curves: list[_Curve]
    ends: list[_Slice]
    keys: list[_Masked]
    voxels: list[_Masked]
    filled: list[_Filled]
    solid: _Solid | None
    imported: _Imported | None


class _Image(TypedDict):
    path: Annotated[str, msgspec.Meta(pattern="^[^\0]*$")] | None
    route: NotRequired[list[int] | None]
    pick: _Count
    spacing: tuple[_Positive, _Positive, _Positive] | None
    sha256: str
    frame_sha256: str | None


class _Nifti(TypedDict):
    qform_code: _Count
    quatern_b: float
    quatern_c: float
    quatern_d: float
    qoffset_x: float
    qoffset_y: float
    qoffset_z: float
    sform_code: _Count
    srow_x: _Row
    srow_y: _Row
    srow_z: _Row
    pixdim: Annotated[list[float], msgspec.Meta(min_length=8, max_length=8)]
    xyzt_units: int


class _Grid(TypedDict):
    shape: tuple[_Count, _Count, _Count]
    affine: tuple[_Row, _Row, _Row, _Row]
    nifti: _Nifti | None
    oriented: bool
    placed: bool


class _Ruler(_Slice):
    points: tuple[_Point, _Point]


class HeadJson(TypedDict):
    """What every version has."""

    format: str
    version: _Count


class IndexJson(HeadJson):
    image: _Image
    grid: _Grid
    structures: list[_Count]
    next_label: _Count
    rulers: list[_Ruler]
    view: NotRequired[dict[str, Any]]


def parsed(text: bytes, schema: type) -> dict[str, Any]:
    """Raises `ValueError` for what does not fit. msgspec's own parser would refuse NaN."""
    return dict(msgspec.convert(json.loads(text), schema))
