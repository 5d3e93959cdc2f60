"""Tests the pure decision about a Submission: its next status, its revision, and when to look again."""

from dataclasses import replace

import pytest

from podium.api.settings import Settings
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import CONTAINER, StagingResult
from podium.contract.steps import StepKind
from podium.controller.submissions.decide import Observed, decide, start_steps
from podium.rules import lifecycle
from podium.rules.admission import PhaseReadiness
from podium.rules.observe import Observation, Stage
from podium.rules.steps import current_steps
from tests.unit.builders import NOW, after, exited, phase, revision, submission

SETTINGS = Settings(image="podium", runtime_image="runtime", pending_timeout_seconds=100)
REVISION = revision(phase())
READY = PhaseReadiness(phase(), REVISION)
MISSING = PhaseReadiness(None, Failure(Reason.PHASE_NOT_FOUND, "Apply it."))
URL = {"url": "https://example.org/answer.zip"}


def started(**spec):
    observed = Observed(submission(**spec), NOW, READY)
    return start_steps(observed, decide(observed, SETTINGS), slots=1, turn=1).submission


def follow(running, observation, readiness=READY):
    (step,) = current_steps(running.status)
    observed = Observed(running, NOW, readiness, pinned_revision=REVISION, observations={step.run.job: observation})
    return decide(observed, SETTINGS)


def test_an_admitted_submission_is_pinned_and_waits_for_a_slot_without_a_timer():
    decision = decide(Observed(submission(), NOW, READY), SETTINGS)
    status = decision.submission.status
    assert (status.state, status.revision) == ("Queued", REVISION.name)
    assert (decision.revision, decision.requeue_after) == (REVISION, None)


@pytest.mark.parametrize(
    ("seconds", "state", "requeue_after"), [(0, "Pending", 60), (70, "Pending", 30), (100, "Failed", None)]
)
def test_a_pending_submission_is_looked_at_again_by_its_deadline(seconds, state, requeue_after):
    pending = decide(Observed(submission(), NOW, MISSING), SETTINGS).submission
    decision = decide(Observed(pending, after(seconds), MISSING), SETTINGS)
    assert (decision.submission.status.state, decision.requeue_after) == (state, requeue_after)


@pytest.mark.parametrize(
    ("observation", "requeue_after"),
    [
        (Observation(Stage.STARTING), 5),
        (Observation(Stage.RUNNING), None),
        (Observation(Stage.RUNNING, exits={"referee": exited()["terminated"]}), 5),
    ],
)
def test_a_run_is_polled_only_while_a_time_out_can_end_it(observation, requeue_after):
    assert follow(started(), observation).requeue_after == requeue_after


def test_a_running_submission_keeps_its_revision_when_the_phase_is_edited():
    edited = phase(scoring={"command": ["false"]})
    decision = follow(started(), Observation(Stage.RUNNING), PhaseReadiness(edited, revision(edited)))
    assert (decision.revision, decision.submission.status.revision) == (REVISION, REVISION.name)


def test_a_submission_whose_revision_is_gone_fails_although_its_phase_is_ready():
    status = decide(Observed(started(), NOW, READY), SETTINGS).submission.status
    assert (status.state, status.reason) == ("Failed", "CompetitionNotFound")


def test_a_cancel_before_admission_pins_nothing():
    decision = decide(Observed(submission(cancel=True), NOW, READY), SETTINGS)
    assert (decision.submission.status.state, decision.revision) == ("Cancelled", None)


def test_a_download_is_a_step_before_the_evaluation():
    downloading = started(source=URL)
    assert [step.kind for step in current_steps(downloading.status)] == [StepKind.DOWNLOAD]
    result = exited(message=StagingResult(sha256="ab" * 32, filename="answer.zip").dumps())["terminated"]
    status = follow(downloading, Observation(Stage.ENDED, exits={CONTAINER: result})).submission.status
    assert [step.kind for step in current_steps(status)] == [StepKind.EVALUATE]
    assert (status.download.state, status.source.sha256) == ("Succeeded", "ab" * 32)


@pytest.mark.parametrize("spec", [{}, {"source": URL}])
def test_a_lost_step_of_either_kind_is_tried_again_in_a_new_job(spec):
    running = started(**spec)
    observed = Observed(running, NOW, READY)
    decision = follow(running, Observation(Stage.LOST, Reason.DISRUPTED, "its Job was deleted"))
    (first,), (second,) = running.status.work, start_steps(observed, decision, 1, 2).submission.status.work
    assert second.attempt == 2 and second.job not in (None, first.job)


def test_the_log_of_a_decision_has_no_score_or_message():
    decision = follow(started(), Observation(Stage.RUNNING, message="accuracy is 0.987"))
    run = decision.submission.status.runs[0].model_copy(update={"scores": {"accuracy": 0.987}})
    logged = str(replace(decision, submission=lifecycle.changed(decision.submission, runs=[run], scores=run.scores)))
    assert logged == "Running/Running; steps: main Running/Running attempt 1; requeue after: None"
