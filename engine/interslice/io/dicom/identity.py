"""The tags that tie an export to its patient, its study and its source slices."""

import copy
from datetime import datetime
from importlib.metadata import version

from pydicom import Dataset
from pydicom.uid import generate_uid

from interslice.errors import InputError
from interslice.io.dicom.layout import Layout
from interslice.io.entry import LPS
from interslice.series import Reference, Series

# These must be present in an export, if only empty.
REQUIRED = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyInstanceUID"),
    *("StudyDate", "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName"),
    "PositionReferenceIndicator",
)
_OPTIONAL = (
    *("IssuerOfPatientID", "StudyDescription", "PatientIdentityRemoved"),
    *("DeidentificationMethod", "DeidentificationMethodCodeSequence"),
)
_OF_THE_SERIES = (
    *("SeriesInstanceUID", "FrameOfReferenceUID", "Rows", "Columns"),
    *("ImageOrientationPatient", "PixelSpacing", "SliceThickness", "LossyImageCompression"),
)
_LONG_STRING_BYTES = 64


def series_of(layout: Layout) -> Series:
    first, tags = layout.frames[0], Dataset()
    for keyword in REQUIRED + _OPTIONAL + _OF_THE_SERIES:
        if (value := first.get(keyword)) is not None:
            setattr(tags, keyword, str(value) if keyword.endswith("Name") else value)
    references = [
        Reference(
            frame.file.header.get("SOPClassUID", ""),
            frame.file.header.get("SOPInstanceUID", ""),
            frame.index + 1 if frame.groups or len(frame.file.frames) > 1 else None,
        )
        for frame in layout.frames
    ]
    return Series(tags, tuple(references), layout.corners @ LPS[:3, :3])


def check_can_refer_to(series: Series) -> None:
    needed = series.tags.get("StudyInstanceUID"), series.tags.get("SeriesInstanceUID")
    if not all(needed) or not all(each.sop_class and each.instance for each in series.references):
        raise InputError("The DICOM series has lost its UIDs, so an export cannot refer to it.")


def frame_of_reference(series: Series) -> str:
    """A series that has none gets the same one in every export."""
    tags = series.tags
    return str(
        tags.get("FrameOfReferenceUID") or generate_uid(entropy_srcs=[tags.SeriesInstanceUID])
    )


def check_is_drawn_on(series: Series | None, frames: set[str]) -> None:
    """`frames` are the frames of reference that a segmentation names."""
    own = series and series.tags.get("FrameOfReferenceUID")
    if own and any(frames) and own not in frames:
        raise InputError("It was drawn on another scan: its frame of reference is not the image's.")


def is_of_another_series(series: Series | None, named: set[str]) -> bool:
    return bool(series and any(named) and series.tags.get("SeriesInstanceUID") not in named)


def stamp(export: Dataset, series: Series) -> None:
    """Make it a new series of the source's patient and study."""
    for keyword in REQUIRED:
        setattr(export, keyword, series.tags.get(keyword))
    export.update({e.tag: copy.deepcopy(e) for e in series.tags if e.keyword in _OPTIONAL})
    if not any(keyword.startswith("Deid") for keyword in series.tags.dir()):
        export.pop("PatientIdentityRemoved", None)  # DICOM allows that claim only with its method.
    export.FrameOfReferenceUID = frame_of_reference(series)
    export.SeriesInstanceUID, export.SOPInstanceUID = generate_uid(None), generate_uid(None)
    export.file_meta.MediaStorageSOPInstanceUID = export.SOPInstanceUID
    export.SeriesNumber, export.InstanceNumber = 900, 1
    export.SeriesDescription = export.Manufacturer = export.ManufacturerModelName = "Interslice"
    export.SoftwareVersions = version("interslice")
    now = datetime.now()
    export.InstanceCreationDate, export.InstanceCreationTime = f"{now:%Y%m%d}", f"{now:%H%M%S}"


def declare_characters(export: Dataset, names: list[str]) -> None:
    """Older planning systems refuse UTF-8, so it is declared only where the text needs it."""
    texts = [str(each.value) for each in export if each.keyword in REQUIRED + _OPTIONAL]
    is_latin = all(letter <= "\xff" for letter in "".join(texts + names))
    export.SpecificCharacterSet = "ISO_IR 100" if is_latin else "ISO_IR 192"


def referring_to(reference: Reference) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = reference[:2]
    if reference.frame:
        item.ReferencedFrameNumber = reference.frame
    return item


def long_string(text: str) -> str:
    """A name as DICOM can hold it. A backslash would split it in two."""
    plain = "".join(filter(str.isprintable, text)).replace("\\", "/")
    return plain.encode()[:_LONG_STRING_BYTES].decode(errors="ignore").strip() or "Structure"
