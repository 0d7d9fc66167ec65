"""What a worker is asked to do for a case, and what it sends back."""

from collections.abc import Generator
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

from interslice.errors import check_number
from interslice.image.volume import check_spacing
from interslice.model.fill_options import FillOptions
from interslice.vessels.options import MixtureKind, VesselOptions
from interslice_app.batch.cases import Case

PREVIEW = "preview.png"


@dataclass(frozen=True)
class BatchConfig:
    """`fill` and `vessels` are arguments of `interslice.fill` and `interslice.segment_vessels`."""

    fill: dict[str, Any]
    vessels: dict[str, Any]
    spacing: tuple[float, float, float] | None = None
    meshes: bool = False
    device: str | None = None
    version: str = field(default_factory=lambda: version("interslice"))

    def check(self) -> None:
        """Once, and not as a fault of every case."""
        fill, vessels = self.fill, self.vessels
        FillOptions(fill["method"], fill["k_d"], fill["k_g"], fill["search_width"])
        check_number("sensitivity", vessels["sensitivity"], 0, 1)
        VesselOptions.checked(
            vessels["preset"], None, MixtureKind.AUTO, vessels["dark"], vessels["intensity_range"]
        )
        if self.spacing:
            check_spacing(self.spacing)

    def settings_for(self, case: Case) -> dict[str, Any]:
        """All the choices that a case's labels depend on, as JSON holds them."""
        command, own = ("fill", self.fill) if "keys" in case.inputs else ("auto", self.vessels)
        given = {"command": command, "pick": case.pick, "spacing": self.spacing, **own}
        # As text, because JSON has no infinity for the end of a range.
        return {n: " ".join(map(str, e)) if isinstance(e, tuple) else e for n, e in given.items()}


@dataclass(frozen=True)
class SummaryRow:
    """One row of the summary. What does not apply is None.

    `filled_with` are the settings in effect, whether given, in a curve file, or the defaults.
    """

    status: str
    label: int | None = None
    structure: str | None = None
    colour: str | None = None
    volume_ml: float | None = None
    doubt: float | None = None
    suggested_axis: str | None = None
    suggested_slice: int | None = None
    reference_label: int | None = None
    dice: float | None = None
    hd95_mm: float | None = None
    filled_with: dict[str, Any] | None = None


@dataclass(frozen=True)
class Record:
    """How a case's files were made, and what they show. It names none of the inputs' paths."""

    version: str
    device: str
    settings: dict[str, Any]
    meshes: bool
    inputs: dict[str, dict[str, str]]
    findings: list[SummaryRow]
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Record":
        findings = [SummaryRow(**each) for each in fields["findings"]]
        return replace(Record(**fields), findings=findings)


@dataclass(frozen=True)
class Result:
    """The files come back as bytes, so that only the program that was started writes any."""

    record: Record
    files: dict[str, bytes]


@dataclass(frozen=True)
class Failure:
    message: str


Outcomes = Generator[tuple[Case, Result | Failure], None, None]
"""In the order in which they end. Closing it stops the rest."""


class Interrupted(Exception):
    """No more cases can be run, for the reason given."""
