"""Tests a Submission's way from admission to its final state, through its children and its parent."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.contract.reasons import Failure, Reason
from podium.contract.report import Report
from podium.rules import lifecycle
from podium.rules.admission import PhaseReadiness, admit
from podium.rules.observe import Observation, Stage
from tests.unit.builders import NOW, after, exited, family, phase, revision, submission

ATTEMPTS = 3


def ended(report):
    return Observation(Stage.ENDED, pod="pod", exits={"referee": exited(message=report.dumps())["terminated"]})


SCORED = ended(Report("Scored", "Scored.", {"acc": 1}))
CRASHED = ended(Report("ScoringFailed", "It crashed."))
LOST = Observation(Stage.LOST, Reason.DISRUPTED, "its pod was evicted")


def run_fan_out(pinned, outcome, slots=8):
    """Ends each Job as `outcome(phase)` says. Returns the final status, and each Job's Phase by the Job's name."""
    current, jobs = lifecycle.begin(submission(), pinned), {}
    for turn in range(20):
        current = lifecycle.start(current, pinned, slots, turn, NOW)
        active = {run.job: run.phase for run in current.status.work if run.holds_slot}
        assert 0 < len(active) <= slots and not active.keys() & jobs.keys()
        assert "main" not in active.values() or len(active) == 1
        jobs |= active
        observations = {job: outcome(name) for job, name in active.items()}
        current = lifecycle.advance(current, pinned, observations, ATTEMPTS, NOW)
        if current.status.final:
            return current.status, jobs
    pytest.fail("The Submission never ended.")


@pytest.mark.parametrize(
    ("spec", "outcomes", "reason", "ran"),
    [
        ({}, {}, "Scored", "a b main"),
        ({"scoring": None}, {}, "Scored", "a b"),
        ({}, {"a": CRASHED}, "Scored", "a b main"),
        ({"onChildFailure": "Fail"}, {"a": CRASHED}, "ChildFailed", "a b"),
        ({}, {"a": CRASHED, "b": CRASHED}, "ChildFailed", "a b"),
        ({}, {"main": CRASHED}, "ScoringFailed", "a b main"),
        ({}, {"main": LOST}, "Disrupted", "a b main main main"),
        ({}, {"main": Observation(Stage.LOST, Reason.VOLUME_FULL, "no folder")}, "VolumeFull", "a b main main main"),
    ],
)
def test_the_childrens_results_decide_whether_the_parent_runs_and_how_it_ends(spec, outcomes, reason, ran):
    status, jobs = run_fan_out(revision(*family(**spec)), lambda name: outcomes.get(name, SCORED))
    assert (status.reason, list(jobs.values())) == (reason, ran.split())
    assert status.scores == ({"acc": 1} if reason == "Scored" and "main" in ran else None)


@given(st.data(), st.integers(1, 3))
def test_every_history_ends_and_frees_its_slots(data, slots):
    status, jobs = run_fan_out(
        revision(*family()), lambda _: data.draw(st.sampled_from([SCORED, CRASHED, LOST])), slots
    )
    assert all(run.state.final for run in status.all_runs)
    assert len(jobs) == sum(run.attempt for run in status.runs)


def test_a_missing_phase_is_waited_for_from_when_it_was_first_seen():
    readiness = PhaseReadiness(None, Failure(Reason.PHASE_NOT_FOUND, "Apply it."))
    waiting = admit(submission(), readiness, 600, after(5000))
    assert admit(waiting, readiness, 600, after(5599)).status == waiting.status
    assert (waiting.status.state, admit(waiting, readiness, 600, after(5600)).status.state) == ("Pending", "Failed")


def test_a_child_takes_only_test_submissions():
    child = phase(acceptsSubmissions=False)
    readiness = PhaseReadiness(child, revision(child))
    assert admit(submission(), readiness, 600, NOW).status.state == "Rejected"
    assert admit(submission(test=True), readiness, 600, NOW).status.revision == revision(child).name
