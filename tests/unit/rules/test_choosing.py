"""Tests which Submissions may be chosen, by an organiser or by their participant, and what a choice changes."""

import pytest

from podium.api.submission import State
from podium.rules import choosing
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, competition, phase

CHOSEN = {"entry": "Chosen", "columns": [{"name": "acc"}]}
MAIN = phase(leaderboard=CHOSEN, quota={"total": 1}, endTime=after(60))
NOT_SCORED = "Only a submission that was scored can be chosen."


def entry(number, state=State.SUCCEEDED, **fields):
    scores = {"main": {"acc": 1}} if state is State.SUCCEEDED else None
    return Entry(f"s{number}", "main", "red", after(number), state, scores=scores, admitted=True, **fields)


def participant_refusal(candidate, submitted_to=MAIN, now=NOW):
    return choosing.participant_refusal(candidate, [entry(1), candidate], submitted_to, competition(), [], now)


@pytest.mark.parametrize(
    ("candidate", "obstacle", "for_participant"),
    [
        (entry(2, test=True), "a test", NOT_SCORED),
        (entry(2, excluded=True), "excluded", NOT_SCORED),
        (entry(2, State.FAILED), "Failed", NOT_SCORED),
        (entry(2, State.CANCELLED), "Cancelled", NOT_SCORED),
        (entry(2, competition="last-year"), "from Competition last-year", NOT_SCORED),
        (
            entry(2, failed_first=True),
            "over its participant's quota",
            "Your quota has no place left for this submission.",
        ),
    ],
)
def test_nobody_may_choose_what_cannot_stand_on_the_board(candidate, obstacle, for_participant):
    assert choosing.refusal(candidate, [entry(1), candidate], MAIN).startswith(f"s2 is {obstacle}, so it cannot stand")
    assert participant_refusal(candidate) == for_participant


def test_anyone_may_choose_a_scored_submission():
    assert choosing.refusal(entry(2), [entry(1), entry(2)], MAIN) is None
    assert participant_refusal(entry(2)) is None


@pytest.mark.parametrize(
    ("candidate", "submitted_to", "now", "words"),
    [
        (entry(2, State.RUNNING), MAIN, NOW, NOT_SCORED),
        (entry(2), MAIN, after(60), "only while the phase is open"),
        (entry(2), phase(leaderboard=CHOSEN | {"entry": "Best"}), NOW, "picks your entry by itself"),
        (entry(2), phase(), NOW, "picks your entry by itself"),
    ],
)
def test_an_organiser_may_choose_where_a_participant_may_not(candidate, submitted_to, now, words):
    assert words in participant_refusal(candidate, submitted_to, now)
    assert choosing.refusal(candidate, [candidate], submitted_to) is None


def test_an_organiser_may_choose_before_the_phase_exists():
    assert choosing.refusal(entry(1, State.PENDING), [], None) is None


def test_the_new_choice_is_written_before_the_old_ones_are_cleared():
    own = [entry(1, chosen=True), entry(2), entry(3, chosen=True), entry(4, chosen=True)]
    assert list(choosing.changes(own[2], own).items()) == [("s3", True), ("s1", False), ("s4", False)]


FINALS = phase(leaderboard=CHOSEN | {"choose": {"count": 2, "fillBy": "acc"}}, endTime=after(60))


@pytest.mark.parametrize(
    ("others", "is_refused"),
    [
        ([entry(1, chosen=True)], False),
        ([entry(1, chosen=True), entry(2, chosen=True)], True),
        ([entry(1, chosen=True), entry(2, State.RUNNING, chosen=True)], True),
        ([entry(1, chosen=True), entry(2, chosen=True, excluded=True)], False),
        ([entry(1, chosen=True), entry(2, chosen=True, baseline=True)], False),
    ],
)
def test_one_pick_too_many_is_refused_and_no_other_is_dropped(others, is_refused):
    own = [*others, entry(3)]
    for_organiser = "red may pick 2 finals, and has picked s1, s2. First take one back, with --undo."
    assert choosing.refusal(own[-1], own, FINALS, 2) == (for_organiser if is_refused else None)
    assert bool(choosing.participant_refusal(own[-1], own, FINALS, competition(), [], NOW)) == is_refused
    assert choosing.refusal(own[0], own, FINALS, 2) is None  # picking one again changes nothing
    assert choosing.changes(own[-1], own, 2) == {"s3": True}


def test_a_baseline_cannot_be_chosen():
    assert "is a baseline" in choosing.refusal(entry(1, baseline=True), [], FINALS, 2)


def test_picks_close_when_a_child_shows_its_private_scores_although_its_parent_is_open():
    parent = phase("parent", children=[{"phase": "main"}])
    assert choosing.change_refusal(FINALS, competition(), [parent], NOW) is None
    assert "only while the phase is open" in choosing.change_refusal(FINALS, competition(), [parent], after(60))
