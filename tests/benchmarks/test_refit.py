"""The search for better parameters, and the script that runs it."""

import json
import re
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import interslice
from benchmarks.fitting.search import Case, Scores, candidates, fit, with_value
from phantoms import dice, imaged, only_slices


@dataclass(frozen=True)
class Inner:
    width: float = 1.0
    rounds: int = 5


@dataclass(frozen=True)
class Toy:
    gain: float = 1.0
    inner: Inner = field(default_factory=Inner)


def test_a_nested_value_is_changed_in_a_copy():
    assert with_value(Toy(), "inner.rounds", 7) == Toy(inner=Inner(rounds=7))


def test_whole_numbers_stay_whole_and_positive():
    assert (candidates(5), candidates(1), candidates(-1.0)) == ([3, 7], [2], [-0.714, -1.4])


def test_the_search_keeps_real_gains_and_ignores_slight_ones():
    calls = []

    def score(toy):
        calls.append(toy)
        return 0.5 - 0.1 * (toy.inner.width - 1.5) ** 2 - 0.01 * toy.inner.rounds + 1e-4 * toy.gain

    scores = Scores([Case("only", "toys", score)])
    fitted, changes = fit(scores, Toy(), ["gain", "inner.width", "inner.rounds"], scores.cases)
    assert changes == {"inner.width": 1.4, "inner.rounds": 3}
    assert fitted == Toy(inner=Inner(1.4, 3))
    assert len(calls) == len(set(calls))


def test_of_two_changes_that_do_the_same_it_keeps_one():
    scores = Scores([Case("only", "toys", lambda toy: 1 - abs(toy.gain * toy.inner.width - 1.4))])
    _, changes = fit(scores, Toy(), ["gain", "inner.width"], scores.cases)
    assert list(changes.values()) == [1.4]


@pytest.fixture
def refit(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return import_module("refit")


def write_case(folder, data_set, swing):
    """Write a tube that swings off the straight line between its ends, and return its labels."""
    k, j, i = np.ogrid[:13, :32, :40]
    truth = np.hypot(i - 14 - swing * np.sin(k * np.pi / 12), j - 16) < 6
    image = imaged(truth, noise=40)
    folder.mkdir()
    interslice.save(image, folder / "image.nii.gz")
    labels = interslice.Volume(truth.astype(np.uint8), grid=image.grid)
    interslice.save(labels, folder / "labels.nii.gz")
    (folder / "case.json").write_text(json.dumps({"dataset": data_set}))
    return truth


def test_the_script_scores_the_products_fill_and_leaves_out_each_data_set(refit, tmp_path, capsys):
    dices, between = [], [n for n in range(12) if n % 8]
    for name, data_set, swing in ("a", "Tubes (Someone 2020), a subset", 8), ("b", "Pipes", 11):
        truth = write_case(tmp_path / name, data_set, swing)
        labels = interslice.fill(tmp_path / name / "image.nii.gz", only_slices(truth, [0, 8, 12]))
        dices.append(dice(labels.voxels[between], truth[between]))
    (tmp_path / "unlabelled").mkdir()
    refit.main(["fill", *map(str, tmp_path.iterdir()), "--only", "score.cost_weight"])
    printed = capsys.readouterr().out
    assert f"Today's score is {np.mean(dices):.4f}" in printed
    assert float(re.search(r"score.cost_weight +(\S+)", printed)[1]) > 0
    assert re.findall(r"(?m)^(\w+) +1 +(\S+)", printed) == [
        ("Pipes", f"{dices[1]:.4f}"),
        ("Tubes", f"{dices[0]:.4f}"),
    ]


def test_one_data_set_is_enough_for_the_worth_but_not_for_a_fit(refit, tmp_path, capsys):
    write_case(tmp_path / "a", "Tubes", 8)
    arguments = ["fill", str(tmp_path / "a"), "--only", "cost_weight", "--load", "keys=2"]
    refit.main([*arguments, "--worth"])
    assert "score.cost_weight" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        refit.main(arguments)
    assert "two data sets" in capsys.readouterr().err
