"""Tests the layout of the plot of the best score over time."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.leaderboard import Column
from podium.site.plot import plot
from podium.site.schemas.boards import Record
from podium.site.shared_board import column_view
from tests.unit.builders import after


def plotted(scores, until):
    records = [Record(time=after(10 * number), score=score) for number, score in enumerate(scores)]
    return plot(column_view(Column(name="acc"), {}), records, after(until))


@pytest.mark.parametrize(
    ("scores", "until", "line"),
    [([0.5], 0, "M0 500H1000"), ([0, 1], 20, "M0 1000H500V0H1000"), ([1, 0], 0, "M0 0H1000V1000H1000")],
)
def test_the_plot_steps_at_each_record(scores, until, line):
    assert plotted(scores, until).line == line


def test_no_record_gives_no_plot():
    assert plotted([], 0) is None


def test_a_long_history_is_drawn_with_few_steps():
    assert plotted(range(30_000), 0).line.count("V") == 1000


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5), st.integers(-9, 99))
def test_every_point_lies_within_the_plot(scores, until):
    assert all(0 <= int(number) <= 1000 for number in re.findall(r"-?\d+", plotted(scores, until).line))
