"""Tests the order in which slots are given out, and the queue positions that follow from it."""

import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.submission import State
from podium.rules import lifecycle, queue
from podium.rules.queue import SlotRequest, positions, slot_order
from tests.unit.builders import after, competition, family, phase, revision, submission


def request(number, participant, owner="x", waiting=1, started=False):
    return SlotRequest(("contest", owner), participant, after(number), f"{participant}{number}", waiting, 0, started)


def order(requests, turns=None, free=math.inf):
    return " ".join(slot.name for slot in slot_order(requests, turns or {}, lambda _: free))


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ([request(1, "a"), request(2, "a"), request(3, "a"), request(4, "b")], "a1 b4 a2 a3"),
        ([request(1, "a"), request(2, "b"), request(3, "c", "y"), request(4, "c", "y")], "a1 c3 b2 c4"),
        ([request(1, "a"), request(2, "b", waiting=2, started=True)], "b2 b2 a1"),
        ([request(1, "a", waiting=3), request(2, "b")], "a1 a1 a1 b2"),
        ([request(1, "a", waiting=2, started=True), request(2, "b", "y")], "a1 b2 a1"),
        ([request(1, "a", waiting=0, started=True)], ""),
    ],
)
def test_competitions_take_turns_then_participants_and_started_work_goes_first(requests, expected):
    assert order(requests) == order(reversed(requests)) == expected


def test_after_fifty_from_a_the_next_slot_goes_to_b():
    requests = [*(request(number, "a") for number in range(1, 50)), request(50, "b")]
    assert order(requests, {("contest", "x", "a"): 1}, free=1) == "b50"


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), max_size=20), st.integers(0, 20))
def test_nobody_gets_two_slots_ahead_of_one_who_waits(senders, free):
    requests = [request(number, *sender) for number, sender in enumerate(senders)]
    granted = list(slot_order(requests, {}, lambda _: free))
    waiting_counts = Counter(slot.competition for slot in requests)
    assert Counter(slot.competition for slot in granted) == Counter(
        {key: min(free, n) for key, n in waiting_counts.items()}
    )
    assert len(set(granted)) == len(granted)
    for place, slot in enumerate(granted):
        ahead = granted[:place]
        competitions = Counter(other.competition for other in ahead)
        participants = Counter(other.participant_key for other in ahead)
        for other in set(requests).difference(ahead):
            assert competitions[slot.competition] <= competitions[other.competition]
            if other.competition == slot.competition:
                assert participants[slot.participant_key] <= participants[other.participant_key]
            if other.participant_key == slot.participant_key:
                assert slot.submitted <= other.submitted


ONE_RUN, TWO_RUNS = revision(phase()), revision(*family())


def queued(name, pinned=ONE_RUN):
    """Returns an admitted Submission. A name such as "b2" gives its participant and the second when it was made."""
    admitted = lifecycle.begin(submission(name, participant=name[0], submittedAt=after(int(name[1:]))), pinned)
    return lifecycle.conclude(admitted, pinned, after(0))


def test_a_position_counts_the_slots_ahead_and_not_the_submissions():
    assert positions([queued(name, TWO_RUNS) for name in ("a1", "b2", "c3")]) == {"a1": 1, "b2": 3, "c3": 5}


def test_a_submission_that_ended_still_counts_as_its_participants_turn():
    started = lifecycle.start(queued("a1"), ONE_RUN, 1, 7, after(1))
    ended = lifecycle.end(started, State.CANCELLED, "Cancelled", "", after(2))
    assert positions([ended, queued("a2"), queued("b3")]) == {"b3": 1, "a2": 2}


def test_only_a_submission_with_a_waiting_run_has_a_position():
    running = lifecycle.start(queued("a1"), ONE_RUN, 1, 1, after(1))
    half_started = lifecycle.start(queued("b2", TWO_RUNS), TWO_RUNS, 1, 2, after(2))
    assert positions([running, half_started, queued("c3"), submission("not-admitted")]) == {"b2": 1, "c3": 2}


def test_each_competition_has_positions_of_its_own():
    other = lifecycle.changed(queued("b2"), competition=f"not-{competition().name}")
    assert positions([queued("a1"), other, queued("c3")]) == {"a1": 1, "b2": 1, "c3": 2}


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([ONE_RUN, TWO_RUNS])), max_size=6))
def test_a_position_stays_true_while_slots_are_given_out_one_by_one(arrivals):
    pinned = {f"{participant}{number}": specs for number, (participant, specs) in enumerate(arrivals)}
    queue = {name: queued(name, specs) for name, specs in pinned.items()}
    promised, first_slots, slot = positions(queue.values()), {}, 0
    while current := positions(queue.values()):
        slot, name = slot + 1, min(current, key=current.get)
        queue[name] = lifecycle.start(queue[name], pinned[name], 1, slot, after(slot))
        first_slots.setdefault(name, slot)
    assert first_slots == promised


def test_positions_look_at_each_participant_only_a_few_times(monkeypatch):
    looks = []

    class CountingTurns(dict):
        def get(self, *arguments):
            looks.append(arguments)
            return super().get(*arguments)

    monkeypatch.setattr(queue, "dict", CountingTurns, raising=False)
    requests = [SlotRequest(("ns", "c"), f"team-{n % 1000}", after(n), f"s{n}", 1, 0, False) for n in range(3000)]
    assert list(queue.positions_of(requests, {}).values()) == list(range(1, 3001))
    assert 3000 < len(looks) < 10 * 3000
