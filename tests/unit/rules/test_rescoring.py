"""Tests how a rescore starts, reuses predictions, and ends or is rolled back."""

import pytest

from podium.api.common import find_condition
from podium.api.submission import State
from podium.contract.reasons import Failure, Reason
from podium.contract.report import Report
from podium.rules import lifecycle, rescoring
from podium.rules.entries import Entry
from podium.workloads.plans import plan_for
from tests.unit.builders import NOW, PROGRAM, family, phase, revision, submission
from tests.unit.rules.test_lifecycle import CRASHED, ended

NEW = {"command": ["new"]}
OLD = revision(phase(ingestion=PROGRAM))
NEW_SCORER = revision(phase(ingestion=PROGRAM, scoring=NEW))


def scored(value, predictions_saved=True):
    return ended(Report("Scored", "Scored.", {"acc": value}, seconds=value, predictions_saved=predictions_saved))


def run_to_end(current, pinned, observation):
    """Gives each run this observation until the Submission ends."""
    while not current.status.final:
        current = lifecycle.start(current, pinned, 8, 1, NOW)
        observations = {run.job: observation for run in current.status.work if run.holds_slot}
        current = rescoring.finish(lifecycle.advance(current, pinned, observations, 3, NOW), NOW)
    return current


def rescore_requested(pinned=OLD, observation=None, **spec):
    """Returns a Submission that has ended, and whose `spec.rescore` has just been raised."""
    done = run_to_end(lifecycle.begin(submission(), pinned), pinned, observation or scored(1))
    return done.model_copy(update={"spec": done.spec.model_copy(update={"rescore": 1} | spec)})


def rescored_condition(current):
    return find_condition(current.status.conditions, "Rescored").status


def test_the_old_score_stands_until_the_new_one_exists():
    before = rescore_requested()
    during = rescoring.begin(before, NEW_SCORER, NOW)
    assert (during.status.state, during.status.scores, rescored_condition(during)) == ("Queued", {"acc": 1}, "Unknown")
    assert (during.status.revision, during.status.scored_revision) == (NEW_SCORER.name, OLD.name)
    assert (Entry.of(during).scores, Entry.of(during).busy) == ({"main": {"acc": 1}}, True)

    done = run_to_end(during, NEW_SCORER, scored(2))
    assert (done.status.scores, done.status.scored_revision, rescored_condition(done)) == (
        {"acc": 2},
        NEW_SCORER.name,
        "True",
    )
    assert (Entry.of(done).scores, Entry.of(done).busy) == ({"main": {"acc": 2}}, False)
    assert done.status.runs[0].job != before.status.runs[0].job
    assert (done.status.rescore, done.status.compute_seconds) == (1, 1)


def test_the_old_result_stands_after_a_failed_rescore():
    before = rescore_requested()
    done = run_to_end(rescoring.begin(before, NEW_SCORER, NOW), NEW_SCORER, CRASHED)
    kept = {"state", "reason", "scores", "runs", "revision", "scored_revision", "previous"}
    assert done.status.model_dump(include=kept) == before.status.model_dump(include=kept)
    assert (rescored_condition(done), done.wants_rescore) == ("False", False)


@pytest.mark.parametrize("first_result", [scored(1), CRASHED], ids=["scored", "failed"])
def test_a_roll_back_gives_the_status_from_before_and_the_rescore_does_not_start_again(first_result):
    before = rescore_requested(observation=first_result)
    during = lifecycle.start(rescoring.begin(before, NEW_SCORER, NOW), NEW_SCORER, 1, before.status.turn, NOW)
    rolled_back = rescoring.roll_back(during, NOW)
    assert rolled_back.status == before.status.model_copy(update={"rescore": 1})
    assert not rolled_back.wants_rescore
    assert rescoring.roll_back(before, NOW) == before


def test_a_rescore_that_loses_a_child_keeps_the_old_scores():
    pinned = revision(*family(onChildFailure="Score"))
    before = rescore_requested(pinned)
    during = lifecycle.start(rescoring.begin(before, pinned, NOW), pinned, 8, 1, NOW)
    outcomes = {"a": scored(2), "b": ended(Report("InvalidProgram", "It has no command."))}
    during = lifecycle.advance(during, pinned, {run.job: outcomes[run.phase] for run in during.status.runs}, 3, NOW)
    done = run_to_end(during, pinned, scored(2))
    assert (done.status.scores, done.status.runs, rescored_condition(done)) == ({"acc": 1}, before.status.runs, "False")


def test_a_rescore_can_score_a_failed_submission():
    done = run_to_end(rescoring.begin(rescore_requested(observation=CRASHED), NEW_SCORER, NOW), NEW_SCORER, scored(2))
    assert (done.status.state, done.status.scores) == ("Succeeded", {"acc": 2})


CLAIMED = {"inputData": {"claim": {"name": "data"}}}


@pytest.mark.parametrize(
    ("old", "new", "saved", "reused"),
    [
        ({}, {"scoring": NEW}, True, True),
        ({}, {"referenceData": {"files": {"truth": "2"}}}, True, True),
        ({}, {"scoring": NEW}, False, False),
        ({}, {"ingestion": NEW}, True, False),
        ({}, {"ingestion": PROGRAM | {"timeLimitSeconds": 5}}, True, False),
        ({}, {"inputData": {"files": {"x": "2"}}}, True, False),
        ({}, {"mode": "Concurrent"}, True, False),
        (CLAIMED, {"scoring": NEW}, True, True),
        (CLAIMED, {}, True, False),
    ],
)
def test_predictions_are_reused_where_only_scoring_changed(old, new, saved, reused):
    old = {"ingestion": PROGRAM} | old
    pinned = revision(phase(**old | new))
    during = rescoring.begin(rescore_requested(revision(phase(**old)), scored(1, saved)), pinned, NOW)
    plan = plan_for(during, pinned, "main")
    assert (plan.reuse, "ingestion" in plan.programs) == (("pod", False) if reused else (None, True))


def test_a_parent_scores_again_with_its_current_children():
    parent, *children = family()
    smaller = revision(phase(children=[{"phase": "b"}]), *children)
    done = run_to_end(rescoring.begin(rescore_requested(revision(parent, *children)), smaller, NOW), smaller, scored(2))
    assert Entry.of(done).scores == {"b": {"acc": 2}, "main": {"acc": 2}}


def test_a_rescore_waits_for_a_phase_that_is_not_ready():
    waiting = rescoring.begin(rescore_requested(), Failure(Reason.STAGING, "It is being staged."), NOW)
    assert (waiting.status.state, waiting.status.scores, waiting.wants_rescore) == ("Succeeded", {"acc": 1}, True)


def test_a_rescore_cannot_be_cancelled_to_keep_the_old_score():
    during = rescoring.begin(rescore_requested(cancel=True), NEW_SCORER, NOW)
    assert lifecycle.cancel(during, NOW) == during


@pytest.mark.parametrize("state", [State.REJECTED, State.CANCELLED])
def test_a_rejected_or_cancelled_submission_is_not_rescored(state):
    after = rescoring.begin(lifecycle.end(submission(rescore=1), state, "Reason", "", NOW), NEW_SCORER, NOW)
    assert (after.status.state, after.wants_rescore, rescored_condition(after)) == (state, False, "False")


def test_the_referee_is_asked_whether_a_mutable_source_still_made_these_predictions():
    pinned = revision(phase(ingestion=PROGRAM, **CLAIMED))
    first = Report("Scored", "Scored.", {"acc": 1}, predictions_saved=True, digests={"input-data": "1", "scoring": "2"})
    during = rescoring.begin(rescore_requested(pinned, ended(first)), pinned, NOW)
    plan = plan_for(during, pinned, "main")
    assert (plan.reuse, plan.reuse_digests, plan.sources["input-data"]) == ("pod", {"input-data": "1"}, "claim")

    started = lifecycle.start(during, pinned, 1, 1, NOW)
    stale = {started.status.runs[0].job: ended(Report("Retrying", "It has changed."))}
    again = lifecycle.advance(started, pinned, stale, 3, NOW)
    assert (again.status.state, plan_for(again, pinned, "main").reuse) == ("Queued", None)


def test_predictions_without_digests_never_match_a_mutable_source():
    old, new = (revision(phase(ingestion=PROGRAM, **CLAIMED, **more)) for more in ({}, {"scoring": NEW}))
    assert plan_for(rescoring.begin(rescore_requested(old), new, NOW), new, "main").reuse_digests == {
        "input-data": "unknown"
    }
