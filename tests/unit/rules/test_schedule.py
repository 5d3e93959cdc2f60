"""Tests when a Phase is open, closed and settled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.submission import State
from podium.rules import schedule
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, phase

TIMED = phase(startTime=after(10), endTime=after(20))


@pytest.mark.parametrize(
    ("at", "state", "reason", "next_time"),
    [
        (9, "Upcoming", "PhaseNotOpen", after(10)),
        (10, "Open", None, None),
        (19, "Open", None, None),
        (20, "Closed", "PhaseClosed", None),
    ],
)
def test_a_phase_is_open_from_its_start_until_just_before_its_end(at, state, reason, next_time):
    refused = schedule.refusal(TIMED, after(at))
    assert schedule.window([TIMED], after(at)) == state
    assert (refused and refused.reason, refused and refused.next_time) == (reason, next_time)


def test_a_phase_with_no_times_is_always_open():
    assert (schedule.window([phase()], NOW), schedule.next_change([phase()], NOW)) == ("Open", None)


@pytest.mark.parametrize(
    ("at", "fields", "settled"),
    [
        (15, {"state": State.SUCCEEDED}, False),
        (20, {"state": State.SUCCEEDED}, False),
        (30, {"state": State.SUCCEEDED}, True),
        (30, {"state": State.FAILED}, True),
        (30, {"state": State.PENDING}, False),
        (30, {"state": State.QUEUED}, False),
        (30, {"state": State.RUNNING}, False),
        (30, {"state": State.SUCCEEDED, "rescoring": True}, False),
    ],
)
def test_a_phase_settles_once_it_has_closed_and_nothing_is_left_to_run(at, fields, settled):
    assert schedule.is_settled([TIMED], [Entry("s", "main", "red", NOW, **fields)], after(at)) == settled


@pytest.mark.parametrize(("stands_alone", "state"), [(False, "Closed"), (True, "Open")])
def test_a_child_follows_its_parents_schedule_unless_it_takes_submissions(stands_alone, state):
    governing = schedule.governing_phases(phase("a", acceptsSubmissions=stands_alone), [TIMED])
    assert schedule.window(governing, after(30)) == state


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 10)), min_size=1, max_size=3), st.integers(-1, 35))
def test_nothing_changes_before_the_next_change_so_nothing_needs_polling(spans, at):
    phases = [phase(startTime=after(start), endTime=after(start + length)) for start, length in spans]
    change = schedule.next_change(phases, after(at)) or after(40)
    times = [after(second) for second in range(at, 40) if after(second) < change]
    assert len({(schedule.window(phases, time), schedule.is_settled(phases, [], time)) for time in times}) == 1
