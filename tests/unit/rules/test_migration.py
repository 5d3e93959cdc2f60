"""Tests which entries move to a later Phase, and when."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.submission import Received, State, Submission
from podium.rules import lifecycle, migration
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, competition, family, phase, submission

FINAL = phase("final", migrateFrom={"phase": "main"})


def entry(number, participant, score=None, state=State.SUCCEEDED, **fields):
    scores = None if score is None else {"main": {"acc": score}}
    return Entry(f"s{number}", "main", participant, after(number), state, scores=scores, **fields)


def moves(entries, rule="Best", done=()):
    source = phase(leaderboard=rule and {"entry": rule, "columns": [{"name": "acc"}]})
    result = migration.moves(source, competition(), entries, after(100), done)
    return {participant: [moved.name for moved in own] for participant, own in result.ready.items()}, result.waiting


@pytest.mark.parametrize(
    ("rule", "moved"), [("Best", "s2"), ("Last", "s3"), ("Chosen", "s1"), ("All", "s1 s2 s3"), (None, "s3")]
)
def test_what_stands_on_the_board_moves(rule, moved):
    entries = [
        entry(1, "red", 1, chosen=True),
        entry(2, "red", 3),
        entry(3, "red", 2),
        entry(4, "red", 9, excluded=True),
        entry(5, "red", 9, test=True),
        entry(6, "blue", state=State.FAILED),
        entry(101, "red", 9),
    ]
    assert moves(entries, rule) == ({"red": moved.split()}, 0)


@pytest.mark.parametrize(
    ("work", "waits"),
    [
        (entry(3, "red", state=State.PENDING), True),
        (entry(3, "red", state=State.RUNNING), True),
        (entry(3, "red", 0, rescoring=True), True),
        (entry(3, "red", state=State.RUNNING, test=True), False),
        (entry(101, "red", state=State.RUNNING), False),
    ],
)
def test_unfinished_work_delays_only_its_own_participants_move(work, waits):
    ready, waiting = moves([entry(1, "red", 1), entry(2, "blue", 1), work])
    assert (set(ready), waiting) == (({"blue"}, 1) if waits else ({"red", "blue"}, 0))


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 5), st.integers(0, 3)), max_size=10))
def test_each_participants_best_moves_exactly_once_whenever_the_work_ends(sent):
    moved = {}
    for time in range(5):
        entries = [
            entry(number, participant, score) if ends <= time else entry(number, participant, state=State.RUNNING)
            for number, (participant, score, ends) in enumerate(sent)
        ]
        ready, waiting = moves(entries, done=moved)
        assert not ready.keys() & moved.keys()
        moved |= ready
    assert waiting == 0
    best = {participant: max(score for other, score, _ in sent if other == participant) for participant, _, _ in sent}
    assert {participant: sent[int(name[1:])][1] for participant, (name,) in moved.items()} == best


def test_a_childs_board_moves_from_its_parents_submissions():
    parent, child, _ = family(leaderboard={"columns": [{"name": name, "phase": name} for name in "ab"]})
    entries = [
        Entry(f"s{score}", "main", "red", after(-score), State.SUCCEEDED, scores={"a": {"a": score}})
        for score in (1, 2)
    ]
    assert migration.moves(child, competition(), entries, NOW, (), [parent]).ready == {"red": [entries[1]]}


@pytest.mark.parametrize(("start", "end", "due"), [(NOW, after(5), NOW), (None, after(5), after(5)), (None,) * 3])
def test_a_migration_is_due_at_the_targets_start_or_else_the_sources_end(start, end, due):
    assert migration.due_time(phase("final", startTime=start), phase(endTime=end)) == due


def test_a_repeat_after_a_restart_has_the_same_name_whichever_entry_it_takes():
    def name(original, place=0):
        return migration.resubmission(FINAL, original, place)["metadata"]["name"]

    assert name(submission("red-1")) == name(submission("red-2")) == name(submission(phase="parent"))
    assert len({name(submission()), name(submission(), 1), name(submission(participant="team-blue"))}) == 3


def test_the_bytes_that_were_scored_move_and_no_url_is_fetched_again():
    original = submission(source={"url": "https://example.org/model.zip"})
    original = lifecycle.changed(original, source=Received(sha256="0" * 64, filename="model.zip"))
    target = phase("f" * 63, migrateFrom={"phase": "main"})
    moved = Submission.model_validate(migration.resubmission(target, original, 0))
    assert moved.spec.source.json_dict() == {"upload": "0" * 64, "filename": "model.zip"}
    assert (moved.spec.phase, moved.spec.migrated_from, moved.submitted) == (target.name, "red-1", NOW)
    assert Entry.of(moved).outside_quota


@pytest.mark.parametrize(
    ("start", "end", "words"),
    [
        (NOW, NOW, None),
        (None, NOW, None),
        (
            NOW,
            after(60),
            "main is open until 2027-01-01T00:01:00Z, but its entries move to final at 2027-01-01T00:00:00Z",
        ),
        (NOW, None, "main never closes"),
        (None, None, "move to final at once"),
    ],
)
def test_a_source_that_stays_open_after_the_migration_gets_a_warning(start, end, words):
    warning = migration.overlap_warning(phase("final", startTime=start), phase(endTime=end))
    assert words in warning if words else warning is None


def test_only_copies_from_the_present_source_are_replaced():
    other = phase("final", migrateFrom={"phase": "warm-up"})
    own = [
        Entry(migration.copy_name(target, "red", place), "final", "red", NOW, migrated=True)
        for target, place in ((FINAL, 0), (FINAL, 3), (other, 0))
    ]
    assert migration.copies_from(FINAL, "red", [*own, entry(1, "red")]) == own[:2]


def test_a_participant_whose_entries_have_all_left_the_board_is_named():
    result = migration.moves(
        phase(), competition(), [entry(1, "red", 1, excluded=True), entry(2, "blue", 1)], after(9), ()
    )
    assert (list(result.ready), result.without_entry) == (["blue"], {"red"})
