"""Which format a file has. Its first bytes say that more truly than its name."""

import re
from pathlib import Path

from interslice.io import names

# Each value but "zip" is the name of a module here.
BY_ENDING = {
    **dict.fromkeys(names.NIFTI, "nifti"),
    **dict.fromkeys(names.NRRD + names.SLICER, "nrrd"),
    **dict.fromkeys(names.METAIMAGE, "metaimage"),
    **dict.fromkeys(names.TIFF, "tiff"),
    **dict.fromkeys(names.PICTURES, "numbered"),
}
GZIP, TIFF = b"\x1f\x8b", rb"II[*+]\0|MM\0[*+]"
_SIGNATURES = {
    "dicom": rb".{128}DICM",
    "zip": rb"PK\x03\x04",
    "nifti": GZIP + rb"|.{344}n\+1\0|.{4}n\+2\0",
    "nrrd": rb"NRRD000",
    "metaimage": rb"(ObjectType|NDims) *=",
    "tiff": TIFF,
    "numbered": rb"\x89PNG|\xff\xd8\xff|BM.{4}\0{4}",
}
_SIGNATURE_BYTES = 352


def detect_format(path: Path) -> str:
    """Of an ordinary file. One that shows none is taken at its name, and else for old DICOM."""
    with path.open("rb") as stream:
        start = stream.read(_SIGNATURE_BYTES)
    shown = [name for name, marks in _SIGNATURES.items() if re.match(marks, start, re.DOTALL)]
    is_zip = path.suffix.lower() == ".zip"
    named = "zip" if is_zip else BY_ENDING.get(names.suffix_of(path), "dicom")
    return named if named in shown or not shown else shown[0]
