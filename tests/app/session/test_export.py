"""The files that the window writes."""

import pytest

from interslice import OutputError
from interslice.model import curve_fields, curve_json
from interslice_app.session.export import write_curves
from phantoms import BentTube, loop_curve


def test_a_curve_file_that_could_not_be_read_again_is_not_written(tmp_path, monkeypatch):
    tube = BentTube()
    document = curve_json.curves_from_json(
        {"structures": [{"curves": [loop_curve(30, 30, 3, 9)]}]}, tube.volume.grid
    )
    monkeypatch.setattr(curve_fields, "MAX_POINTS", 3)
    with pytest.raises(OutputError, match="cannot hold this"):
        write_curves(tmp_path / "a.json", document, tube.volume)
    assert not list(tmp_path.iterdir())
