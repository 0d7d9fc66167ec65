"""No name in a table that Interslice writes becomes a formula in a spreadsheet."""

import csv
import io

import pytest

from interslice.io.csv_writer import format_csv


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-2+3", "@SUM(A1)", " =1", "\t=1", "a;=1+1", 'a",=1', "a\n=1", "肺 Ö"]
)
def test_a_name_stays_text_in_a_spreadsheet(name, delimiter):
    text = format_csv(["name", "mean"], [[name, -1.5]])
    _, cells = csv.reader(io.StringIO(text), delimiter=delimiter)
    assert not cells[0].lstrip().startswith(tuple("=+-@"))
    assert cells[1:] == (["-1.5"] if delimiter == "," else [])
    assert " ".join(name.split()) in " ".join(cells[0].split())
