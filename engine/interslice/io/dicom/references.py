"""The tags that tie an export to its patient, its study and its source slices."""

import copy
from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version
from itertools import count

from pydicom import Dataset
from pydicom.uid import generate_uid

from interslice.errors import InputError
from interslice.image.dicom_source import DicomSeries, SliceReference
from interslice.image.grid import LPS
from interslice.io.dicom.geometry import Layout
from interslice.io.dicom.parsing import text_of
from interslice.io.dicom.slice_coverage import Origin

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
ANOTHER_SCAN = "It was drawn on another scan: its frame of reference is not the image's."


def series_of(layout: Layout) -> DicomSeries:
    first, tags = layout.frames[0], Dataset()
    for keyword in REQUIRED + _OPTIONAL + _OF_THE_SERIES:
        if (value := first.get(keyword)) is not None:
            setattr(tags, keyword, str(value) if keyword.endswith("Name") else value)
    references = [
        SliceReference(
            text_of(frame.file.header.get("SOPClassUID")),
            text_of(frame.file.header.get("SOPInstanceUID")),
            frame.index + 1 if frame.groups or len(frame.file.frames) > 1 else None,
        )
        for frame in layout.frames
    ]
    return DicomSeries(tags, tuple(references), layout.corners @ LPS[:3, :3])


def check_can_refer_to(series: DicomSeries) -> None:
    needed = series.tags.get("StudyInstanceUID"), series.tags.get("SeriesInstanceUID")
    if not all(needed) or not all(each.sop_class and each.instance for each in series.references):
        raise InputError("The DICOM series has lost its UIDs, so an export cannot refer to it.")


def frame_of_reference(series: DicomSeries) -> str:
    """A series that has none gets the same one in every export."""
    tags = series.tags
    return str(
        tags.get("FrameOfReferenceUID") or generate_uid(entropy_srcs=[tags.SeriesInstanceUID])
    )


def origin_of(series: DicomSeries | None, named: list[Dataset]) -> Origin:
    """From items that name a series, or an image of one."""
    keywords = "SeriesInstanceUID", "ReferencedSOPInstanceUID"
    uids = {text_of(item.get(keyword)) for item in named for keyword in keywords} - {""}
    if not (series and uids):
        return Origin.UNKNOWN
    own = {text_of(series.tags.get("SeriesInstanceUID")), *(e.instance for e in series.references)}
    return Origin.THIS_SERIES if own & uids else Origin.ANOTHER_SERIES


def is_another_frame(series: DicomSeries | None, frame: object) -> bool:
    """Whether that frame of reference is known to differ from the series'."""
    own = series and text_of(series.tags.get("FrameOfReferenceUID"))
    return bool(own and frame and own != text_of(frame))


def stamp(export: Dataset, series: DicomSeries) -> None:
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


def referring_to(reference: SliceReference) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = reference[:2]
    if reference.frame:
        item.ReferencedFrameNumber = reference.frame
    return item


def unique_names(names: Sequence[str]) -> list[str]:
    """Planning systems refuse or merge structures of one name, whatever its case."""
    wanted, found = {_long_string(name).casefold() for name in names}, dict[str, str]()
    for name in names:
        own = _long_string(name)
        if own.casefold() in found:
            numbered = (_long_string(name, f"_{n}") for n in count(2))
            own = next(e for e in numbered if e.casefold() not in wanted | found.keys())
        found[own.casefold()] = own
    return list(found.values())


def _long_string(text: str, suffix: str = "") -> str:
    """A name as DICOM can hold it. A backslash would split it in two."""
    plain = "".join(filter(str.isprintable, text)).replace("\\", "/").strip()
    kept = plain.encode()[: _LONG_STRING_BYTES - len(suffix)].decode(errors="ignore")
    return (kept.strip() or "Structure") + suffix
