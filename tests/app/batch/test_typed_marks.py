"""Slices and clicks as people type them, and what a cohort makes of them."""

import json
from pathlib import Path

import numpy as np
import pytest

import interslice
from cohorts import summary, write_case, write_table
from commands import status
from interslice import InputError
from interslice.image.grid import Grid
from interslice_app.batch.case_table import read_case_table
from interslice_app.batch.typed_marks import parse_typed_marks, parse_vessel_clicks
from touching_vessels import SCAN, list_kept

GRID = Grid((30, 70, 50), np.eye(4))


@pytest.mark.parametrize(
    ("text", "slices"),
    [
        ("k=10,20 j=64", {"k": [10, 20], "j": [64]}),
        ("K: 20; 10.0; J : 64", {"k": [10, 20], "j": [64]}),
        ("{'k': [10, 20], \"j\": [64]}", {"k": [10, 20], "j": [64]}),
        ("3 - 5, 9", {"k": [3, 4, 5, 9]}),
        ("k=4::8 i=:25:10", {"k": [4, 12, 20, 28], "i": [0, 10, 20]}),
    ],
)
def test_slices_are_read(text, slices):
    assert parse_typed_marks({"slices": text}, GRID)["slices"] == slices


@pytest.mark.parametrize(
    "text",
    [
        "1=3,4,5 6,7,8.5 2=9,9,9",
        "1: 3 4 5; 6 7 8.5; 2: 9 9 9",
        "{1: [(3, 4, 5), (6, 7, 8.5)], '2': [[9, 9, 9]]}",
    ],
)
def test_clicks_are_read(text):
    wanted = {1: [[3, 4, 5], [6, 7, 8.5]], 2: [[9, 9, 9]]}
    assert parse_typed_marks({"inside": text})["inside"] == wanted


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("slices", text) for text in ("z=3", "k=5-3", "k=-1", "k=::0", "k=2.5", "k=1:9")),
        *(
            ("outside", text)
            for text in ("3,4,5", "1=3,4", "1=3,4,5,6", "1=3,5 4,5 5,5", "a=3,4,5")
        ),
    ],
)
def test_what_could_be_misread_is_refused(name, text):
    with pytest.raises(InputError, match=f"{name} cannot hold"):
        parse_typed_marks({name: text})


def test_columns_that_only_share_a_title_with_marks_are_not_used():
    write_table("a.nii,k.nii,134,no,wide", header="image,keys,Slices,outside,extent")
    table = read_case_table(Path("cases.csv"))
    assert table.ignored_columns == ["Slices", "outside", "extent"]
    assert table.rows[0].cells["slices"] == ""


def test_a_rows_marks_override_the_options_and_a_flat_end_is_the_most_doubtful(segmented):
    files = write_case("a")
    rows = ",extended,,k=3 21 23", ",flat,No,", ",bad,perhaps,"
    header = "image,keys,reference,name,extend,slices"
    write_table(*(files + row for row in rows), "a/image.nii,,,no keys,,k=3", header=header)
    assert status("batch", "cases.csv", "-o", "out", "--extend") == 1
    extended, flat, bad, no_keys = summary()
    wanted = interslice.fill("a/image.nii", "a/keys.nii", slices={"k": [3, 21, 23]}, extend=True)
    assert np.array_equal(interslice.load("out/extended/labels.nii.gz"), wanted)
    assert (extended["status"], flat["status"]) == ("ok", "cut off")
    assert float(flat["doubt"]) > float(extended["doubt"])
    assert flat["note"].endswith("say yes in the column extend.")
    assert "(cut off flat)" in Path("out/index.html").read_text()
    assert bad["note"] == "extend must be yes or no, not 'perhaps'."
    assert "no keys to fill" in no_keys["note"]


@pytest.mark.parametrize(
    "text", ["3,4,5; 6,7,8.5", "(3 4 5) (6 7 8.5)", "[[3, 4, 5], [6, 7, 8.5]]", "3,4,5;1=6,7,8.5"]
)
def test_clicks_on_vessels_need_no_label(text):
    assert parse_vessel_clicks({"outside": text}) == {"outside": [[3, 4, 5], [6, 7, 8.5]]}


def test_a_row_chooses_its_vessels_and_is_done_again_only_if_its_choice_changes(segmented):
    def run(outside, *options):
        rows = "a.nii,all,,,yes", f"a.nii,clicked,(20 24 8) (46 40 15),{outside},"
        write_table(*rows, "a.nii,keyless,2=1 2 3,,", header="image,name,inside,outside,extend")
        segmented.clear()
        assert status("batch", "cases.csv", "-o", "out", *options) == 1
        paths = (f"out/{name}/labels.nii.gz" for name in ("all", "clicked"))
        return [list_kept(interslice.load(path)) for path in paths], segmented

    def read_settings(name):
        return json.loads(Path("out", name, "record.json").read_text())["settings"]

    interslice.save(SCAN, "a.nii")
    assert run("NA") == (["111", "111"], ["all", "clicked"])
    assert "no keys to fill" in summary()[2]["note"]
    # Records from before there was a choice of trees have just these settings.
    former = {"command", "pick", "spacing", "intensity_range", "sensitivity", "dark", "preset"}
    assert read_settings("all").keys() == former
    assert run("28 24 22") == (["111", "101"], ["clicked"])
    assert read_settings("clicked")["outside"] == "28 24 22"
    assert run("28 24 22") == (["111", "101"], [])
    assert run("28 24 22", "--largest", "1") == (["110", "101"], ["all", "clicked"])
