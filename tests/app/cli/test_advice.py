"""Each typed error reaches the user of a command or of a cohort with advice in their own words."""

import ast
import re
from importlib.resources import files
from pathlib import Path

import numpy as np
import pydicom
import pytest

import interslice
from angiograms import ct_with_bone, torus
from cohorts import summary, write_table
from commands import status
from dicom_files import make_series, ring, series_on, write_rtstruct, write_series
from interslice import device, errors
from interslice_app.batch import worker
from interslice_app.cli import export
from interslice_app.cli.advice import get_advice
from interslice_app.cli.outputs import OutputFiles
from landmarks import grid_of, labels_on

GRID = grid_of(np.diag([-1, -1, 1]))
OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
PYTHON_ARGUMENT = re.compile(r"[a-z]=|intensity_range|argument")
UNPLACED = "It needs the DICOM series that it was made on."


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A folder with files that cause each error."""
    folder = tmp_path_factory.mktemp("advice")
    write_series(series := series_on(GRID), folder / "scan")
    overlapping = {"a": [ring(GRID, 6, 7)], "b": [ring(GRID, 6, 5, x=35)]}
    write_rtstruct(folder / "rt.dcm", series, overlapping)
    interslice.save(labels_on(GRID), folder / "labels.nii")
    interslice.save(ct_with_bone()[0], folder / "ct.nii")
    for prefix in "ab":
        write_series(make_series(np.arange(60).reshape(3, 4, 5)), folder / "two", prefix)
    interslice.export(
        folder / "labels.nii", folder / "seg.dcm", image=folder / "scan", format="seg"
    )
    seg = pydicom.dcmread(folder / "seg.dcm")
    for frame in seg.PerFrameFunctionalGroupsSequence:
        del frame.PlanePositionSequence
    seg.save_as(folder / "unplaced.dcm")
    return folder


@pytest.fixture(autouse=True)
def among_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)


def check_advice(words, advice, capsys):
    command = words.split()[0]
    assert status(*words.split()) == 2
    message = capsys.readouterr().err
    assert advice in message
    assert not PYTHON_ARGUMENT.search(message)
    assert status(command, "--help") == 0
    assert set(OPTION.findall(message)) <= set(OPTION.findall(capsys.readouterr().out))


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("convert two -o a.nii", "\nChoose one with --pick N."),
        ("fill scan two -o a.nii", "2 volumes. Save the one that you need by itself, with 'inter"),
        ("stats rt.dcm", "no voxels of its own. Give the image with --image."),
        ("export unplaced.dcm -o a.nii", f"{UNPLACED} Give the image with --image."),
        ("fill labels.nii unplaced.dcm -o a.nii", f"{UNPLACED} Give that series as IMAGE."),
        ("auto labels.nii --mask unplaced.dcm -o a.nii", f"{UNPLACED} Give that series as IMAGE."),
        ("auto ct.nii -o a.nii", "as --inside I,J,K for its tree or as --like I J K"),
        ("export labels.nii --image scan -o a.dcm", "Add --format rtstruct or --format seg."),
        ("auto scan -o a.dcm", "Add --format rtstruct or --format seg."),
        ("export rt.dcm --image scan -o a.nii", "which label wins with --order smallest"),
        ("fill scan rt.dcm -o a.nii", "which label wins with --order smallest"),
    ],
)
def test_a_command_advises_with_its_own_options(words, advice, capsys):
    check_advice(words, advice, capsys)


def test_only_a_command_that_can_split_is_told_to(capsys, monkeypatch):
    def refuse(*_):
        raise errors.TooIntricateError("Too intricate.")

    monkeypatch.setattr(export, "plan_export", refuse)
    monkeypatch.setattr(OutputFiles, "write", refuse)
    interslice.save(torus().volume, "torus.nii")
    check_advice("export labels.nii -o a.nii", "Write a file for each with --split", capsys)
    check_advice("auto torus.nii -o a.nii", "Too intricate. Write .seg.nrrd instead.", capsys)


def test_every_error_with_advice_for_python_has_some_for_the_commands():
    classes = [value for value in vars(errors).values() if isinstance(value, type)]
    advised = {error for error in classes if getattr(error, "_python_advice", "")}
    assert advised == set(get_advice("export"))


def test_a_cohort_advises_in_the_words_of_its_table(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(worker.WorkerProcess, "segment", lambda _, *task: worker.try_case(*task))
    expected = {
        "two,": "Give the number of one in the column pick.",
        "scan,two": "Save the one that you need by itself, with 'interslice convert'.",
        "labels.nii,unplaced.dcm": f"{UNPLACED} Give that series in the column image.",
        "ct.nii,": "in the column inside, or say which intensities are vessel with --range.",
    }
    write_table(*expected, header="image,keys")
    assert status("batch", "cases.csv", "-o", str(tmp_path), "--jobs", "1") == 1
    printed = capsys.readouterr().err
    for row, advice in zip(summary(tmp_path), expected.values(), strict=True):
        assert row["note"].endswith(advice)
        assert not PYTHON_ARGUMENT.search(row["note"])
        assert OPTION.findall(row["note"]) in ([], ["--range"])
        assert advice in printed
    assert "pick=" not in printed + (tmp_path / "index.html").read_text("utf-8")


def test_no_text_about_devices_names_an_option_of_the_command_line():
    sources = [Path(device.__file__), *files("interslice_kernels").rglob("*.py")]
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    assert any("choose another device" in text for text in texts)
    assert not [text for text in texts if OPTION.search(text)]
