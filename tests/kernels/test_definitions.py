"""Sizes and layouts that Python reads from the kernels' source."""

import numpy as np
import pytest

from interslice_kernels import definitions
from interslice_kernels.definitions import Layout, read_define

SOURCE = """
#define BINS_PER_ROW 3
#define BINS 64 // A comment.
enum tally_mark { TALLY_MARK_ONE, TALLY_MARK_COUNT };
enum tally {
    TALLY_UP, // With a comma, in a comment.
    TALLY_UP_AND_DOWN,
    TALLY_COUNT
};
"""


@pytest.fixture(autouse=True)
def own_source(monkeypatch):
    monkeypatch.setattr(definitions, "kernel_source", lambda: SOURCE)


def test_a_define_is_found_by_its_whole_name():
    assert read_define("BINS") == 64


def test_values_are_put_in_the_order_of_the_enum():
    tally = Layout("tally")
    assert (tally.count, tally.index("up_and_down")) == (2, 1)
    assert tally.arrange(up_and_down=5, up=7) == [7, 5]
    assert tally.columns(np.array([[1, 2], [3, 4]]))["up_and_down"].tolist() == [2, 4]


def test_a_value_too_many_or_too_few_is_refused():
    for values in {"up": 1}, {"up": 1, "up_and_down": 2, "down": 3}:
        with pytest.raises(TypeError, match="up_and_down"):
            Layout("tally").arrange(**values)
