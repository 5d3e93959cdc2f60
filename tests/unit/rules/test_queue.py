import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.rules.queue import SlotRequest, serve
from tests.unit.builders import after


def claimant(number, participant, competition="x", waiting=1, started=False):
    return SlotRequest(
        ("contest", competition), participant, after(number), f"{participant}{number}", waiting, 0, started
    )


def order(claimants, turns=None, free=math.inf):
    return " ".join(one.name for one in serve(claimants, turns or {}, lambda _: free))


@pytest.mark.parametrize(
    ("claimants", "expected"),
    [
        ([claimant(1, "a"), claimant(2, "a"), claimant(3, "a"), claimant(4, "b")], "a1 b4 a2 a3"),
        ([claimant(1, "a"), claimant(2, "b"), claimant(3, "c", "y"), claimant(4, "c", "y")], "a1 c3 b2 c4"),
        ([claimant(1, "a"), claimant(2, "b", waiting=2, started=True)], "b2 b2 a1"),
        ([claimant(1, "a", waiting=3), claimant(2, "b")], "a1 a1 a1 b2"),
        ([claimant(1, "a", waiting=2, started=True), claimant(2, "b", "y")], "a1 b2 a1"),
        ([claimant(1, "a", waiting=0, started=True)], ""),
    ],
)
def test_competitions_take_turns_then_participants_and_started_work_goes_first(claimants, expected):
    assert order(claimants) == order(reversed(claimants)) == expected


def test_after_fifty_from_a_the_next_slot_goes_to_b():
    claimants = [*(claimant(number, "a") for number in range(1, 50)), claimant(50, "b")]
    assert order(claimants, {("contest", "x", "a"): 1}, free=1) == "b50"


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), max_size=20), st.integers(0, 20))
def test_nobody_gets_two_slots_ahead_of_one_who_waits(sent, free):
    claimants = [claimant(number, *who) for number, who in enumerate(sent)]
    served = list(serve(claimants, {}, lambda _: free))
    wanted = Counter(one.competition for one in claimants)
    assert Counter(one.competition for one in served) == Counter({key: min(free, n) for key, n in wanted.items()})
    assert len(set(served)) == len(served)
    for place, one in enumerate(served):
        ahead = served[:place]
        competitions = Counter(other.competition for other in ahead)
        participants = Counter(other.participant_key for other in ahead)
        for other in set(claimants).difference(ahead):
            assert competitions[one.competition] <= competitions[other.competition]
            if other.competition == one.competition:
                assert participants[one.participant_key] <= participants[other.participant_key]
            if other.participant_key == one.participant_key:
                assert one.submitted <= other.submitted
